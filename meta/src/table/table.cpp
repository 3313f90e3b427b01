#include "tanml/meta/table.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "io/text.hpp"
#include "table/table_builder.hpp"

namespace tanml::meta {
namespace detail {
namespace {

Columns completed_for_points(const Columns& given) {
  Columns columns = checked(given);
  for (const std::string& name : value_columns(columns)) {
    if (columns.kinds.try_emplace(name, ColumnKind::number).first->second == ColumnKind::category) {
      throw Error(fmt::format("column {} cannot be categories: points have no text", in_quotes(name)));
    }
  }
  settle_time_origin(columns);
  return columns;
}

/// Adds a matrix with a column for each name to as many columns of the table.
void add_values(const Tensor& matrix, const std::vector<std::string>& names, std::span<Column> cells,
                const Columns& columns) {
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    const std::string& name = names[i % names.size()];
    check_magnitude(matrix[i], name);
    if (std::isnan(matrix[i]) && name == columns.order) {
      throw Error(fmt::format("the order column {} has a NaN", in_quotes(name)));
    }
    cells[i % names.size()].values.push_back(matrix[i]);
  }
}

void add_task(const NamedPoints& task, TaskGatherer& gatherer, TableData& table) {
  const auto& [x, y] = task.points;
  const Columns& columns = table.columns;
  const std::size_t count = task.points.size();
  const std::size_t features = columns.features.size();
  const std::size_t targets = columns.targets.size();
  const bool y_fits = y.shape() == autodiff::Shape{count, targets} || (targets == 1 && y.size() == count);
  if (x.shape() != autodiff::Shape{count, features} || !y_fits) {
    throw Error(fmt::format("x is {} and y is {}, but the columns call for (n, {}) and (n, {})",
                            autodiff::to_string(x.shape()), autodiff::to_string(y.shape()), features,
                            targets));
  }
  add_values(x, columns.features, table.cells, columns);
  add_values(y, columns.targets, std::span(table.cells).last(targets), columns);
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint32_t row = gatherer.add_row(task.name);
    if (table.is_open(row)) table.open_rows.push_back({row, table.record(task.name, row)});
  }
}

TableData table_of_points(const Columns& columns, std::span<const NamedPoints> tasks) {
  TableData table{.source = "the table", .columns = completed_for_points(columns)};
  table.header = used_columns(table.columns);
  table.cells.resize(value_columns(table.columns).size());
  if (!table.columns.task.empty()) table.places.task = {0};
  for (std::size_t i = table.places.task.size(); i < table.header.size(); ++i)
    table.places.values.push_back(i);
  TaskGatherer gatherer;
  for (const NamedPoints& task : tasks)
    naming_place("task " + in_quotes(task.name), [&] { add_task(task, gatherer, table); });
  table.tasks = std::move(gatherer).finish();
  return table;
}

const TaskRows& task_at(const TableData& table, std::size_t index) {
  if (index < table.tasks.size()) return table.tasks[index];
  throw Error(fmt::format("there is no task {} in a table of {}", index, table.tasks.size()));
}

TableData table_of_tasks(const TableData& whole, std::span<const std::size_t> tasks) {
  TableBuilder part(whole);
  for (const std::size_t index : tasks) {
    const TaskRows& task = task_at(whole, index);
    for (const std::size_t row : task.rows) part.copy(task.name, row);
  }
  return std::move(part).finish();
}

Tensor matrix_of(std::span<const Column> cells, const Rows& rows) {
  std::vector<double> values;
  for (const std::size_t row : rows) {
    for (const Column& column : cells) values.push_back(column.values[row]);
  }
  return {{rows.size(), cells.size()}, std::move(values)};
}

}  // namespace
}  // namespace detail

Table::Table(detail::TableData data) : data_(std::make_shared<const detail::TableData>(std::move(data))) {}

Table::Table(const Columns& columns, std::span<const NamedPoints> tasks)
    : Table(detail::table_of_points(columns, tasks)) {}

const Columns& Table::columns() const { return data_->columns; }
std::size_t Table::row_count() const { return data_->row_count(); }
std::size_t Table::open_row_count() const { return data_->open_rows.size(); }
std::size_t Table::task_count() const { return data_->tasks.size(); }

const std::vector<std::string>& Table::categories(const std::string& column) const {
  return data_->column(column).categories;
}

Table Table::select(std::span<const std::size_t> tasks) const {
  return Table(detail::table_of_tasks(*data_, tasks));
}

NamedPoints Table::task(std::size_t index) const {
  const auto& [name, rows] = detail::task_at(*data_, index);
  return {.name = name,
          .points = {detail::matrix_of(data_->features(), rows), detail::matrix_of(data_->targets(), rows)}};
}

std::vector<RowSource> Table::sources(std::size_t task) const {
  std::vector<RowSource> sources;
  for (const std::size_t row : detail::task_at(*data_, task).rows)
    sources.push_back(
        {data_->place(row), std::ranges::binary_search(data_->pending_lines, data_->line(row))});
  return sources;
}

}  // namespace tanml::meta
