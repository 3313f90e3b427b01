#include "table/pieces/surveyed_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "io/file.hpp"

namespace tanml::meta::detail {
namespace {

std::size_t hash_of_text(std::string_view text) { return std::hash<std::string_view>()(text); }

/// Tells whether a task comes back after another, in 8 bytes for each. Two names that share a hash make it
/// say yes, which only costs memory.
class ReturnFinder {
 public:
  void add_run(std::string_view task) {
    if (found_) return;
    hashes_.push_back(hash_of_text(task));
    // Looking at each doubling costs little more than looking once.
    if (std::has_single_bit(hashes_.size())) look();
  }

  bool look() {
    const auto unsorted = hashes_.begin() + std::exchange(sorted_, std::ssize(hashes_));
    std::sort(unsorted, hashes_.end());
    std::inplace_merge(hashes_.begin(), unsorted, hashes_.end());
    return found_ = std::ranges::adjacent_find(hashes_) != hashes_.end();
  }

  bool found() const { return found_; }
  std::size_t runs() const { return hashes_.size(); }

 private:
  std::vector<std::size_t> hashes_;
  std::ptrdiff_t sorted_ = 0;
  bool found_ = false;
};

}  // namespace

SurveyedFile::SurveyedFile(const std::filesystem::path& path, Columns columns, ReadOptions options)
    : path_(path),
      columns_(std::move(columns)),
      options_(std::move(options)),
      bytes_(std::filesystem::file_size(path)),
      written_(std::filesystem::last_write_time(path)) {}

std::unique_ptr<SurveyedFile> SurveyedFile::survey(const std::filesystem::path& path, const Columns& columns,
                                                   const ReadOptions& options, const Peers& peers) {
  // Where /dev/stdin is a file, opening it again may not go back to its start.
  std::error_code unreadable;
  const bool plain = std::filesystem::is_regular_file(path, unreadable) &&
                     !path.string().starts_with("/dev/stdin") && !path.string().starts_with("/dev/fd/");
  if (peers.any(!plain)) return nullptr;
  std::ifstream input = open_file(path);
  std::unique_ptr<SurveyedFile> file(new SurveyedFile(path, columns, options));
  RowReader rows(input, path.string(), file->bytes_, columns, options);
  CellReader& cells = file->cells_.emplace(rows, columns, options, /*keeps_values=*/false);
  ReturnFinder returns;
  std::size_t checksum = 0;
  ReadFacts facts = rows.for_each(options.phase, [&](const TextRow& row) {
    cells.add(row);
    if (row.starts_run) returns.add_run(row.task);
    if (peers.alone()) return returns.found() ? rows.abandon() : void();
    for (const std::string_view field : row.fields) checksum = 31 * checksum + hash_of_text(field);
  });
  const bool interleaved = returns.look();
  if (interleaved && peers.alone()) return nullptr;
  file->outline_ = cells.finish(facts);
  file->rows_ = facts.rows;
  peers.require_same(std::to_string(checksum), "the ranks do not all have the same data");
  facts.tasks = interleaved ? file->find_starts() : returns.runs();
  for (const std::string& note : read_notes(file->outline_, rows.header(), facts)) options.note(note);
  return file;
}

std::size_t SurveyedFile::find_starts() {
  // Until all are counted, each entry is its task's number.
  Rows sizes;
  std::uint32_t task = 0;
  reread(options_.phase, [&](const RowReader& /*rows*/, const TextRow& row) {
    if (row.starts_run) task = starts_.try_emplace(hash_of_text(row.task), sizes.size()).first->second;
    if (task == sizes.size()) sizes.push_back(0);
    ++sizes[task];
  });
  std::exclusive_scan(sizes.begin(), sizes.end(), sizes.begin(), 0U);
  for (auto& [hash, entry] : starts_) entry = sizes[entry];
  return sizes.size();
}

void SurveyedFile::reread(const PhaseCallback& phase,
                          const std::function<void(const RowReader&, const TextRow&)>& visit) const {
  const auto check = [&](bool same) {
    if (!same) throw Error(fmt::format("{}: the file changed while it was read", path_.string()));
  };
  const auto is_untouched = [&] {
    std::error_code gone;
    return std::filesystem::file_size(path_, gone) == bytes_ &&
           std::filesystem::last_write_time(path_, gone) == written_;
  };
  check(is_untouched());
  std::ifstream input = open_file(path_);
  RowReader rows(input, path_.string(), bytes_, columns_, options_);
  check(rows.header().names == outline_.header);
  const ReadFacts facts = rows.for_each(phase, [&](const TextRow& row) {
    check(row.number < rows_);
    visit(rows, row);
  });
  check(facts.rows == rows_ && is_untouched());
}

SurveyedFile::Part SurveyedFile::read(const Choice& wanted) {
  Part whole;
  stream(max_rows, wanted, options_.phase, [&](Part part) { whole = std::move(part); });
  return whole;
}

void SurveyedFile::stream(std::size_t stretch, const Choice& wanted, const PhaseCallback& phase,
                          const std::function<void(Part)>& visit) {
  Part part{outline_};
  std::optional<RowKeeper> keeper;
  std::size_t visited = 0;
  const auto visit_before = [&](std::size_t number) {
    for (; visited < number; ++visited) {
      if (keeper) part.table = std::move(*keeper).finish(std::move(part.table));
      keeper.reset();
      visit(std::exchange(part, {outline_}));
    }
  };
  std::uint32_t start = 0;
  bool kept = false;
  reread(phase, [&](const RowReader& rows, const TextRow& row) {
    if (row.starts_run) {
      const auto found = starts_.find(hash_of_text(row.task));
      start = found == starts_.end() ? row.number : found->second;
      visit_before(start / stretch);
      kept = wanted(start);
    }
    if (!kept) return;
    if (!keeper)
      keeper.emplace(rows, options_.keep_text ? KeptText::all_rows : KeptText::open_rows, grouped());
    keeper->add(row);
    if (keeper->task_count() > part.starts.size()) part.starts.push_back(start);
    cells_->add_again(row, part.table);
    part.table.origins.push_back(row.number);
  });
  visit_before((std::max<std::size_t>(rows_, 1) - 1) / stretch + 1);
}

Table read_share(const std::filesystem::path& path, const Columns& columns, const ReadOptions& options,
                 const Peers& peers) {
  const auto file = peers.alone() ? nullptr : SurveyedFile::survey(path, columns, options, peers);
  if (!file) return Table::read(path, columns, options);
  TableData share =
      file->read([&](std::size_t start) { return start * peers.count() / file->row_count() == peers.rank(); })
          .table;
  share.peers = peers;
  note_repeats(peers.total(find_repeats(share)), options.note);
  return Table(std::move(share));
}

}  // namespace tanml::meta::detail
