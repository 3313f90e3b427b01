// From a table to CSV.
#include "table/write.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>
#include <sstream>

#include "io/csv/csv.hpp"
#include "io/file.hpp"
#include "table/added_columns.hpp"
#include "table/phase.hpp"

namespace tanml::meta {
namespace detail {
namespace {

std::string header_record(const std::vector<std::string>& names) {
  return csv_record(std::vector<std::string_view>(names.begin(), names.end()));
}

void append_number(double number, std::string& text) {
  // The longest is like -1.2345678901234567e-100.
  std::array<char, 32> digits{};
  text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number) - digits.data());
}

/// With its line end.
std::string header_with(const TableData& table, const std::vector<AddedColumn>& added) {
  std::vector<std::string> header = table.header;
  for (const AddedColumn& column : added) header.push_back(column.name);
  return header_record(header) + '\n';
}

void append_cells(const std::vector<AddedColumn>& added, std::size_t row, std::string& text) {
  for (const AddedColumn& column : added) {
    const double value = column.value(row);
    text += ',';
    if (std::isnan(value)) continue;
    if (column.classes.empty()) {
      append_number(value, text);
    } else {
      text += csv_field(column.classes[static_cast<std::size_t>(value)]);
    }
  }
  text += '\n';
}

/// Whenever it reports, the stream has been given whole rows and has passed them on.
template <class Append>
void write_rows(std::ostream& csv, std::size_t rows, const Append& append_record,
                const std::vector<AddedColumn>& added, const PhaseCallback& phase,
                const autodiff::Device* device = nullptr) {
  // A block takes some tenths of a millisecond, which repays handing it to a thread.
  constexpr std::size_t cells_of_a_block = 4096;
  constexpr std::size_t most_blocks = 16;
  const std::size_t block_rows = 1 + cells_of_a_block / (1 + added.size());
  std::vector<std::string> blocks(most_blocks);
  for (std::size_t done = 0; done < rows; done += most_blocks * block_rows) {
    report_phase(phase, {"writing", done, rows});
    const auto make_block = [&](std::size_t block) {
      // Threads would share cache lines of the list.
      std::string text = std::move(blocks[block]);
      text.clear();
      const std::size_t first = done + block * block_rows;
      for (std::size_t row = first; row < std::min(rows, first + block_rows); ++row) {
        append_record(row, text);
        append_cells(added, row, text);
      }
      blocks[block] = std::move(text);
    };
    if (device != nullptr) device->run_jobs(most_blocks, make_block);
    for (std::size_t block = 0; block < most_blocks; ++block) {
      if (device == nullptr) make_block(block);
      csv << blocks[block];
    }
    csv.flush();
  }
}

/// Each rank formats its own rows of a stretch of the table, and the first puts them in order.
void write_from_ranks(std::ostream& csv, const TableData& part, const std::vector<AddedColumn>& added,
                      const Peers& peers, const PhaseCallback& phase) {
  constexpr std::size_t cells_at_once = 1 << 17;
  const std::size_t stretch = 1 + cells_at_once * peers.count() / (part.header.size() + added.size());
  const std::vector<OpenRow>& open = part.open_rows;
  const std::size_t total = peers.total(open.size());
  for (std::size_t next = 0, written = 0; written < total;) {
    report_phase(phase, {"writing", written, total});
    const auto next_origin = [&] { return next < open.size() ? part.origin(open[next].row) : SIZE_MAX; };
    const std::size_t end = std::ranges::min(peers.gather(next_origin())) + stretch;
    std::vector<std::pair<std::size_t, std::string>> lines;
    for (; next_origin() < end; ++next)
      append_cells(added, next, lines.emplace_back(next_origin(), open[next].record).second);
    lines = peers.joined(std::move(lines));
    written += lines.size();
    if (peers.rank() > 0) continue;
    if (!std::ranges::is_sorted(lines)) std::ranges::sort(lines);
    std::string text;
    for (const auto& [origin, line] : lines) text += line;
    csv << text << std::flush;
  }
}

}  // namespace

void PredictionWriter::write(const TableData& part, std::span<const TargetPrediction> predictions,
                             const PhaseCallback& phase) {
  const std::vector<OpenRow>& open = part.open_rows;
  const std::vector<AddedColumn> added = prediction_columns(part, predictions);
  if (!std::exchange(has_header_, true) && peers_.rank() == 0) csv_ << header_with(part, added);
  if (!peers_.alone()) return write_from_ranks(csv_, part, added, peers_, phase);
  const Rows owners =
      std::ranges::any_of(open, &std::string::empty, &OpenRow::record) ? part.owners() : Rows();
  const auto append_record = [&](std::size_t i, std::string& text) {
    const auto& [row, record] = open[i];
    text += record;
    if (record.empty()) text += part.spelt_out(part.tasks[owners[row]].name, row);
  };
  write_rows(csv_, open.size(), append_record, added, phase, device_);
}

}  // namespace detail

void Table::write(std::ostream& csv) const {
  const detail::Rows owners = data_->owners();
  csv << detail::header_record(detail::used_columns(columns())) << '\n';
  for (std::size_t row = 0; row < row_count(); ++row)
    csv << data_->record(data_->tasks[owners[row]].name, row) << '\n';
}

void Table::save(const std::filesystem::path& path) const {
  std::ostringstream csv;
  // Or it would swallow a failure to grow, and a part would pass for the whole.
  csv.exceptions(std::ios::badbit);
  write(csv);
  detail::replace_file(path, csv.view());
}

void Table::write_predictions(std::ostream& csv, std::span<const TargetPrediction> predictions,
                              const PhaseCallback& phase) const {
  detail::PredictionWriter(csv).write(*data_, predictions, phase);
}

void Table::write_fitted(std::ostream& csv, std::span<const TargetPrediction> fitted,
                         const PhaseCallback& phase) const {
  using namespace detail;
  const Rows owners = data_->owners();
  const Rows rows = data_->rows_with_target();
  const std::vector<AddedColumn> added = fitted_columns(*data_, fitted, rows);
  const auto append_record = [&](std::size_t i, std::string& text) {
    text += data_->records.empty() ? data_->spelt_out(data_->tasks[owners[rows[i]]].name, rows[i])
                                   : data_->records[rows[i]];
  };
  csv << header_with(*data_, added);
  write_rows(csv, rows.size(), append_record, added, phase);
}

}  // namespace tanml::meta
