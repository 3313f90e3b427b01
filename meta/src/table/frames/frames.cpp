#include <algorithm>
#include <memory>
#include <utility>

#include "io/csv/date_spelling.hpp"
#include "table/added_columns.hpp"
#include "table/frames/frame_records.hpp"
#include "table/reading/read.hpp"

namespace tanml::meta {
namespace detail {
namespace {

Column at_lines(const FrameColumn& column, std::span<const std::uint32_t> lines, bool is_order) {
  Column taken;
  taken.values.reserve(lines.size());
  for (const std::uint32_t line : lines) {
    if (is_order && !column.zones.empty()) taken.add_zone(column.zones[line - 1]);
    taken.values.push_back(column.values[line - 1]);
  }
  return taken;
}

/// Whether the frame holds numbers, and not their text, for the value at this place of a record.
bool is_typed(const DataFrame& frame, const Header& header, std::size_t place) {
  const auto has_no_text = [](const FrameColumn& column) { return column.kind != ColumnKind::category; };
  if (!header.wide) return has_no_text(frame.columns[place]);
  if (place + 1 == header.names.size())
    return std::ranges::all_of(frame.columns, [&](const FrameColumn& column) {
      return !is_period_name(column.name) || has_no_text(column);
    });
  const auto kept = std::ranges::find(frame.columns, header.names[place], &FrameColumn::name);
  return kept != frame.columns.end() && has_no_text(*kept);
}

/// Dates that were text are spelt as the others were.
FrameColumn cells_at(const TableData& table, std::size_t index, const Rows& rows) {
  const Column& column = table.cells[index];
  const std::string name = value_columns(table.columns)[index];
  FrameColumn taken{.name = table.header[table.places.values[index]],
                    .kind = table.columns.kinds.at(name),
                    .texts = column.categories};
  for (const std::uint32_t row : rows) {
    taken.values.push_back(column.values[row]);
    if (!column.zones.empty()) taken.zones.push_back(column.zones[row]);
  }
  if (name != table.columns.order || table.order_spelling.empty()) return taken;
  Dictionary texts;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const int zone = taken.zones.empty() ? 0 : taken.zones[i];
    taken.values[i] =
        static_cast<double>(texts.number(spelled_date(taken.values[i], zone, table.order_spelling)));
  }
  for (std::size_t i = 0; i < texts.size(); ++i) taken.texts.push_back(texts[i]);
  taken.kind = ColumnKind::category;
  taken.zones.clear();
  return taken;
}

}  // namespace
}  // namespace detail

Table read_frame(const DataFrame& frame, const Columns& columns, const ReadOptions& options) {
  using namespace detail;
  auto source = std::make_unique<FrameRecords>(frame);
  const FrameRecords& records = *source;
  RowReader rows(std::move(source), frame.source, columns, options);
  const Header& header = rows.header();
  const std::vector<std::size_t>& places = header.places.values;
  CellReader cells(rows, columns, options, /*keeps_values=*/true);
  const auto is_direct = [&](std::size_t i) { return !header.wide && records.is_direct(places[i]); };
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (is_typed(frame, header, places[i])) cells.column(i).expect_decimal_points();
    if (is_direct(i)) cells.column(i).pass_over_cells();
  }
  RowKeeper keeper(rows, KeptText::none, /*grouped=*/false);
  Rows lines;
  ReadFacts facts = rows.for_each(options.phase, [&](const TextRow& row) {
    keeper.add(row);
    cells.add(row);
    lines.push_back(static_cast<std::uint32_t>(row.line));
  });
  const std::vector<std::string> names = value_columns(header.columns);
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (!is_direct(i)) continue;
    const FrameColumn& column = frame.columns[places[i]];
    cells.column(i).take_whole(column.kind, at_lines(column, lines, names[i] == header.columns.order));
  }
  return Table(finish_reading(header, cells, std::move(keeper), facts, options.note));
}

PredictedFrame predicted_frame(const Table& table, std::span<const TargetPrediction> predictions,
                               PredictedRows rows) {
  using namespace detail;
  const TableData& data = table.data();
  if (data.lines.empty() && data.row_count() > 0)
    throw Error("predicted_frame: the table was not read from a frame");
  Rows chosen = rows == PredictedRows::known ? data.rows_with_target() : Rows();
  if (rows == PredictedRows::open)
    std::ranges::transform(data.open_rows, std::back_inserter(chosen), &OpenRow::row);

  PredictedFrame frame;
  for (const std::uint32_t row : chosen) frame.sources.push_back(data.line(row) - 1);
  for (const std::size_t place : data.places.task) frame.task_columns.push_back(data.header[place]);
  for (std::size_t place = 0; place < data.header.size(); ++place) {
    const auto value = std::ranges::find(data.places.values, place);
    if (value != data.places.values.end())
      frame.cells.push_back(cells_at(data, value - data.places.values.begin(), chosen));
  }
  for (const AddedColumn& column : rows == PredictedRows::known ? fitted_columns(data, predictions, chosen)
                                                                : prediction_columns(data, predictions)) {
    FrameColumn& own = frame.added.emplace_back(
        FrameColumn{.name = column.name,
                    .kind = column.classes.empty() ? ColumnKind::number : ColumnKind::category,
                    .texts = column.classes});
    for (std::size_t row = 0; row < chosen.size(); ++row) own.values.push_back(column.value(row));
  }
  return frame;
}

}  // namespace tanml::meta
