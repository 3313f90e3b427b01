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
  return kind == ColumnKind::date ? date_text(value) : fmt::to_string(value);
}

}  // namespace

const Column& TableData::column(const std::string& name) const {
  const std::vector<std::string> names = value_columns(columns);
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw Error(fmt::format("{} has no feature or target {}", source, in_quotes(name)));
  return cells[found - names.begin()];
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
