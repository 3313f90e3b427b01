#include "table/table_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/csv/csv.hpp"
#include "io/csv/date_spelling.hpp"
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

void Column::add_zone(std::int32_t zone) {
  if (zone == 0 && zones.empty()) return;
  zones.resize(values.size());
  zones.push_back(zone);
}

std::vector<double> Column::local_times() const {
  std::vector<double> times = values;
  for (std::size_t row = 0; row < zones.size(); ++row) times[row] += zones[row];
  return times;
}

TableData TableData::outline() const {
  TableData empty{.source = source,
                  .columns = columns,
                  .header = header,
                  .places = places,
                  .pending_lines = pending_lines,
                  .order_spelling = order_spelling,
                  .looks_ahead = looks_ahead};
  for (const Column& column : cells) empty.cells.push_back({.categories = column.categories});
  return empty;
}

std::size_t TableData::place_of(const std::string& name) const {
  std::size_t before = 0;
  for (const auto* names : {&columns.features, &columns.targets}) {
    const auto found = std::ranges::find(*names, name);
    if (found != names->end()) return before + (found - names->begin());
    before += names->size();
  }
  throw Error(fmt::format("{} has no feature or target {}", source, in_quotes(name)));
}

Rows TableData::in_time_order(Rows rows) const {
  if (!columns.order) return rows;
  const auto time = [&times = column(*columns.order).values](std::size_t row) { return times[row]; };
  if (!std::ranges::is_sorted(rows, {}, time)) std::ranges::stable_sort(rows, {}, time);
  return rows;
}

std::vector<Rows> TableData::known_rows() const {
  std::vector<Rows> all;
  all.reserve(tasks.size());
  for (const TaskRows& task : tasks) all.push_back(known_rows(task));
  return all;
}

Rows TableData::known_rows(const TaskRows& task) const {
  Rows rows = task.rows;
  std::erase_if(rows, [&](std::size_t row) { return !has_target(row); });
  return in_time_order(std::move(rows));
}

Rows TableData::owners() const {
  Rows result(row_count());
  for (std::uint32_t task = 0; task < tasks.size(); ++task) {
    for (const std::size_t row : tasks[task].rows) result[row] = task;
  }
  return result;
}

RowValues TableData::values_of(std::size_t row) const {
  RowValues own{.values = {}, .line = line(row)};
  own.values.reserve(cells.size());
  for (const Column& cell : cells) {
    own.values.push_back(cell.values[row]);
    if (!cell.zones.empty()) own.zone = cell.zones[row];
  }
  return own;
}

void TableData::drop_feature(std::size_t place) {
  const auto erase_from = [place](auto& list) {
    list.erase(list.begin() + static_cast<std::ptrdiff_t>(place));
  };
  columns.kinds.erase(columns.features[place]);
  erase_from(columns.features);
  erase_from(cells);
  erase_from(places.values);
}

std::vector<std::string> TableData::drop_empty_features() {
  return drop_empty_features([&](const std::string& name) {
    return std::ranges::all_of(column(name).values, [](double value) { return std::isnan(value); });
  });
}

std::vector<std::string> TableData::drop_empty_features(
    const std::function<bool(const std::string&)>& is_empty) {
  std::vector<std::string> dropped;
  const std::vector<std::string>& names = columns.features;
  for (std::size_t i = names.size(); i-- > 0 && names.size() > 1;) {
    if (names[i] == columns.weight || !is_empty(names[i])) continue;
    dropped.insert(dropped.begin(), names[i]);
    drop_feature(i);
  }
  return dropped;
}

std::size_t TableData::line(std::size_t row) const {
  if (lines.empty()) return 0;
  // Rows are mostly asked for as they are added.
  const auto& [earlier, its_line] = row >= lines.back().first
                                        ? lines.back()
                                        : *std::prev(std::ranges::upper_bound(
                                              lines, row, std::less(), &decltype(lines)::value_type::first));
  return its_line + row - earlier;
}

void TableData::set_line(std::size_t row, std::size_t number) {
  if (line(row) != number) lines.emplace_back(row, number);
}

std::string TableData::place(std::size_t row) const {
  return lines.empty() ? fmt::format("row {} of {}", origin(row) + 1, source)
                       : fmt::format("{}:{}", source, line(row));
}

Rows TableData::rows_with_target() const {
  Rows rows;
  for (std::uint32_t row = 0; row < row_count(); ++row) {
    if (has_target(row)) rows.push_back(row);
  }
  return rows;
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

std::string TableData::spelt_out(std::string_view task, std::size_t row) const {
  std::vector<std::string> fields(header.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::size_t features = columns.features.size();
    const std::string& name = i < features ? columns.features[i] : columns.targets[i - features];
    const Column& own = cells[i];
    fields[places.values[i]] =
        name == columns.order && !order_spelling.empty()
            ? csv_field(spelled_date(own.values[row], own.zones.empty() ? 0 : own.zones[row], order_spelling))
            : cell_text(own, columns.kinds.at(name), row);
  }
  if (places.task.size() == 1) fields[places.task[0]] = csv_field(task);
  if (places.task.size() > 1) {
    Record key;
    key.parse(task, ',');
    for (std::size_t i = 0; i < places.task.size(); ++i) fields[places.task[i]] = csv_field(key.fields()[i]);
  }
  return fmt::format("{}", fmt::join(fields, ","));
}

std::string joined_key(std::span<const std::string_view> values) {
  std::string key;
  for (const std::string_view value : values) {
    if (!key.empty()) key += ',';
    const std::string_view quote = value.find_first_of(",\"\r\n") == std::string_view::npos ? "" : "\"";
    key += quote;
    for (const char c : value) key.append(c == '"' ? 2 : 1, c);
    key += quote;
  }
  return key;
}

void check_magnitude(double number, const std::string& column) {
  if (std::isnan(number) || std::abs(number) <= max_magnitude) return;
  throw Error(fmt::format("{} in column {} is not within ±{}", number, in_quotes(column), max_magnitude));
}

std::uint32_t TaskGatherer::add_row(std::string_view task) {
  latest_ = names_.number(task);
  return latest_ == tasks_.size() ? add_row_of_new(task) : add_row_of_latest();
}

std::uint32_t TaskGatherer::add_row_of_new(std::string_view task) {
  // Tasks are mostly alike, and a short one would spend its time on growing.
  constexpr std::size_t most_reserved = 16;
  const std::size_t expected = tasks_.empty() ? 0 : std::min(tasks_.back().rows.size(), most_reserved);
  check_name(task, "task");
  latest_ = tasks_.size();
  tasks_.emplace_back(TaskRows{.name = std::string(task)}).rows.reserve(expected);
  return add_row_of_latest();
}

std::uint32_t TaskGatherer::add_row_of_latest() {
  if (rows_ == max_rows) throw Error(fmt::format("the table has more than {} rows", max_rows));
  tasks_[latest_].rows.push_back(rows_);
  return rows_++;
}

}  // namespace tanml::meta::detail
