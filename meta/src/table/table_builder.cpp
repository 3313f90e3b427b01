#include "table/table_builder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tanml::meta::detail {

TableBuilder::TableBuilder(const TableData& like) : like_(like), table_(like.outline()) {}

void TableBuilder::copy(std::string_view task, std::size_t row) {
  const std::uint32_t added = add(task, like_.values_of(row));
  if (like_.is_open(row)) table_.open_rows.push_back({added, like_.open_rows[like_.open_place(row)].record});
  if (!like_.records.empty()) table_.records.push_back(like_.records[row]);
}

void TableBuilder::add_open(std::string_view task, RowValues row, std::optional<std::size_t> text_from) {
  std::ranges::fill(std::span(row.values).last(like_.columns.targets.size()), missing);
  const std::uint32_t added = add(task, row);
  table_.open_rows.push_back({added, text_from ? like_.open_rows[like_.open_place(*text_from)].record
                                               : table_.spelt_out(task, added)});
  if (!like_.records.empty()) table_.records.push_back(table_.open_rows.back().record);
}

TableData TableBuilder::finish() && {
  table_.tasks = std::move(tasks_).finish();
  return std::move(table_);
}

std::uint32_t TableBuilder::add(std::string_view task, const RowValues& row) {
  const std::uint32_t added = tasks_.add_row(task);
  table_.set_line(added, row.line);
  for (std::size_t i = 0; i < table_.cells.size(); ++i) {
    table_.cells[i].values.push_back(row.values[i]);
    if (!like_.cells[i].zones.empty()) table_.cells[i].zones.push_back(row.zone);
  }
  return added;
}

void drop_unused_categories(TableData& table) {
  for (Column& column : table.cells) {
    if (column.categories.empty()) continue;
    std::vector<double> places(column.categories.size(), missing);
    for (const double value : column.values) {
      if (!std::isnan(value)) places[static_cast<std::size_t>(value)] = 0;
    }
    std::vector<std::string> used;
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (std::isnan(places[i])) continue;
      places[i] = static_cast<double>(used.size());
      used.push_back(std::move(column.categories[i]));
    }
    column.categories = std::move(used);
    for (double& value : column.values) {
      if (!std::isnan(value)) value = places[static_cast<std::size_t>(value)];
    }
  }
}

}  // namespace tanml::meta::detail
