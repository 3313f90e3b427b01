#include "table/pieces/pieces.hpp"

#include <fmt/format.h>

#include <utility>

#include "io/file.hpp"
#include "table/phase.hpp"
#include "table/pieces/read_ahead.hpp"

namespace tanml::meta::detail {
namespace {

/// These tasks of the table, without any text.
TableData piece_of(const TableData& table, std::span<const TaskRows> tasks) {
  TableData piece = table.outline();
  for (const TaskRows& task : tasks) {
    Rows& rows = piece.tasks.emplace_back(TaskRows{task.name, {}}).rows;
    rows.reserve(task.rows.size());
    for (const std::size_t row : task.rows) {
      rows.push_back(static_cast<std::uint32_t>(piece.origins.size()));
      piece.origins.push_back(static_cast<std::uint32_t>(table.origin(row)));
      piece.set_line(rows.back(), table.line(row));
      for (std::size_t i = 0; i < table.cells.size(); ++i) {
        if (!table.cells[i].zones.empty()) piece.cells[i].add_zone(table.cells[i].zones[row]);
        piece.cells[i].values.push_back(table.cells[i].values[row]);
      }
      if (piece.is_open(rows.back())) piece.open_rows.push_back({rows.back(), {}});
    }
  }
  return piece;
}

}  // namespace

Pieces::Pieces(const Table& table, std::size_t stretch) : stretch_(stretch) { hold_whole(table); }

Pieces::Pieces(const std::filesystem::path& path, const Columns& columns, const ReadOptions& options,
               Peers peers, bool reads_ahead)
    : reads_ahead_(reads_ahead),
      peers_(std::move(peers)),
      note_(options.note),
      file_(SurveyedFile::survey(path, columns, options, peers_)) {
  if (!file_) {
    if (!peers_.alone()) {
      if (!std::filesystem::exists(path)) open_file(path);  // For its account of what is wrong.
      throw Error(fmt::format("cannot read {}: every rank needs it as a plain file", path.string()));
    }
    hold_whole(Table::read(path, columns, options));
  } else if (!file_->grouped()) {
    SurveyedFile::Part own = file_->read([&](std::size_t start) { return is_own(start); });
    note_repeats(peers_.total(find_repeats(own.table)), note_);
    held_.emplace(std::move(own.table));
    starts_ = std::move(own.starts);
  }
}

void Pieces::hold_whole(const Table& table) {
  held_ = table;
  std::size_t start = 0;
  for (const TaskRows& task : table.data().tasks)
    starts_.push_back(static_cast<std::uint32_t>(std::exchange(start, start + task.rows.size())));
}

void Pieces::for_each(std::string_view name, const PhaseCallback& phase, const Visitor& visit) const {
  const std::size_t round_rows = stretch_ * peers_.count();
  std::size_t done = 0;
  const auto visit_round = [&](const TableData& piece) {
    const Phase step{name, done, row_count()};
    report_phase(phase, step);
    visit(piece, within_step(phase, step));
    done += round_rows;
  };
  if (!held_) {
    RowNotes repeats;
    const auto read = [&](const auto& give) {
      const auto own = [&](std::size_t start) { return is_own(start); };
      file_->stream(round_rows, own, {}, [&](SurveyedFile::Part part) {
        repeats.merge(find_repeats(part.table));
        give(std::move(part.table));
      });
    };
    if (reads_ahead_) {
      read_ahead<TableData>(read, visit_round);
    } else {
      read(visit_round);
    }
    note_repeats(peers_.total(repeats), note_);
  } else if (peers_.alone() && row_count() <= stretch_) {
    visit_round(*held());
  } else {
    for (std::size_t first = 0, end = 0; done < row_count(); first = end) {
      while (end < starts_.size() && starts_[end] < done + round_rows) ++end;
      visit_round(piece_of(*held(), std::span(held()->tasks).subspan(first, end - first)));
    }
  }
  report_phase(phase, {name, row_count(), row_count()});
}

}  // namespace tanml::meta::detail
