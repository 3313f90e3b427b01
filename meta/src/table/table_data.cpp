#include "table/table_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/csv/csv.hpp"
#include "io/csv/date_text.hpp"
#include "io/text.hpp"

namespace tanml::meta::detail {
namespace {

std::string cell_text(const Column& column, ColumnKind kind, std::size_t row) {
  const double value = column.values[row];
  if (std::isnan(value)) return "";
  if (kind == ColumnKind::category) return csv_field(column.categories[static_cast<std::size_t>(value)]);
  if (kind == ColumnKind::number) return fmt::to_string(value);
  return date_text(value, column.zones.empty() ? 0 : column.zones[row]);
}

}  // namespace

std::vector<double> Column::local_times() const {
  std::vector<double> times = values;
  for (std::size_t row = 0; row < zones.size(); ++row) times[row] += zones[row];
  return times;
}

const Column& TableData::column(const std::string& name) const {
  const std::vector<std::string> names = value_columns(columns);
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw Error(fmt::format("{} has no feature or target {}", source, in_quotes(name)));
  return cells[found - names.begin()];
}

std::size_t TableData::line(std::size_t row) const {
  if (lines.empty()) return 0;
  const auto& [earlier, its_line] = *std::prev(lines.upper_bound(row));
  return its_line + row - earlier;
}

void TableData::set_line(std::size_t row, std::size_t number) {
  if (line(row) != number) lines.emplace_hint(lines.end(), row, number);
}

std::string TableData::place(std::size_t row) const {
  return lines.empty() ? fmt::format("row {} of {}", row + 1, source)
                       : fmt::format("{}:{}", source, line(row));
}

bool TableData::has_target(std::size_t row) const {
  return std::ranges::any_of(targets(),
                             [row](const Column& target) { return !std::isnan(target.values[row]); });
}

bool TableData::is_open(std::size_t row) const {
  return std::ranges::any_of(targets(),
                             [row](const Column& target) { return std::isnan(target.values[row]); });
}

std::size_t TableData::open_place(std::size_t row) const {
  return std::ranges::lower_bound(open_rows, row, std::less(), &OpenRow::row) - open_rows.begin();
}

std::string TableData::record(std::string_view task, std::size_t row) const {
  std::vector<std::string> fields;
  if (!columns.task.empty()) fields.push_back(csv_field(task));
  auto column = cells.begin();
  for (const auto* names : {&columns.features, &columns.targets}) {
    for (const std::string& name : *names)
      fields.push_back(cell_text(*column++, columns.kinds.at(name), row));
  }
  return fmt::format("{}", fmt::join(fields, ","));
}

void check_magnitude(double number, const std::string& column) {
  if (std::isnan(number) || std::abs(number) <= max_magnitude) return;
  throw Error(fmt::format("{} in column {} is not within ±{}", number, in_quotes(column), max_magnitude));
}

std::uint32_t TaskGatherer::add_row(std::string_view task) {
  if (rows_ == max_rows) throw Error(fmt::format("the table has more than {} rows", max_rows));
  const std::size_t number = names_.number(task);
  if (number == tasks_.size()) {
    check_name(task, "task");
    tasks_.push_back({.name = std::string(task)});
  }
  tasks_[number].rows.push_back(rows_);
  return rows_++;
}

}  // namespace tanml::meta::detail
