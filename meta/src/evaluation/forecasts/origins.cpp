#include "evaluation/forecasts/origins.hpp"

#include <algorithm>

#include "data/future/feature_rules.hpp"
#include "data/inputs/stray_times.hpp"
#include "data/statistics.hpp"
#include "data/task_data.hpp"
#include "table/table_builder.hpp"

namespace tanml::meta::detail {
namespace {

Numbers different_times(const Numbers& time, const Rows& known) {
  Numbers times = values_at(time, known);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  return times;
}

/// In the order of the table, as a file of these rows would have them.
TableData table_before(const TableData& table, std::span<const TaskAtOrigin> tasks) {
  const Numbers& time = table.column(*table.columns.order).values;
  Numbers last_known(table.tasks.size(), missing);
  for (const TaskAtOrigin& task : tasks) last_known[task.task] = task.last_known;
  const Rows owners = table.owners();
  TableBuilder builder(table);
  for (std::size_t row = 0; row < owners.size(); ++row) {
    if (time[row] <= last_known[owners[row]]) builder.copy(table.tasks[owners[row]].name, row);
  }
  return std::move(builder).finish();
}

/// Blanks the answers of classes that training has not met, and counts them.
std::size_t hide_new_classes(const TableData& training, TableData& answers) {
  std::size_t count = 0;
  for (const std::string& name : answers.columns.targets) {
    Column& column = answers.cells[answers.place_of(name)];
    if (column.categories.empty()) continue;
    std::vector<bool> met(column.categories.size());
    for (const double value : training.column(name).values) {
      if (!std::isnan(value)) met[static_cast<std::size_t>(value)] = true;
    }
    for (double& value : column.values) {
      if (std::isnan(value) || met[static_cast<std::size_t>(value)]) continue;
      value = missing;
      ++count;
    }
  }
  return count;
}

}  // namespace

bool share_origins(const TableData& table) {
  const Numbers& time = table.column(*table.columns.order).values;
  Numbers starts;
  Numbers ends;
  for (const Rows& rows : plausible_rows(table)) {
    if (rows.empty()) continue;
    starts.push_back(time[rows.front()]);
    ends.push_back(time[rows.back()]);
  }
  if (ends.empty()) return false;
  std::ranges::sort(ends);
  const double end = ends[ends.size() / 2];
  // Numbers may count each task's own visits or years of age.
  if (!table.is_dated()) return 2 * std::ranges::count(ends, end) > std::ssize(ends);
  return table.columns.time_origin == TimeOrigin::calendar ||
         quantile_of(starts, 0.9) < ends[ends.size() / 4];
}

std::vector<TaskAtOrigin> cut_tasks(const TableData& table, std::size_t back, std::size_t horizon) {
  const Numbers& time = table.column(*table.columns.order).values;
  const std::vector<Rows> tasks = plausible_rows(table);
  Numbers origins(tasks.size(), missing);
  Numbers found;
  for (std::size_t task = 0; task < origins.size(); ++task) {
    const Numbers times = different_times(time, tasks[task]);
    if (times.size() > back) found.push_back(origins[task] = times[times.size() - 1 - back]);
  }
  std::ranges::sort(found);
  if (!found.empty() && share_origins(table)) std::ranges::fill(origins, found[found.size() / 2]);

  std::vector<TaskAtOrigin> cuts;
  for (std::size_t task = 0; task < origins.size(); ++task) {
    const Rows& known = tasks[task];
    if (known.empty() || !(time[known[0]] <= origins[task])) continue;
    TaskAtOrigin& cut = cuts.emplace_back(TaskAtOrigin{task, origins[task]});
    std::size_t steps = 0;
    for (const std::uint32_t row : known) {
      if (time[row] <= cut.last_known) continue;
      if ((cut.hidden.empty() || time[row] > time[cut.hidden.back()]) && ++steps > horizon) break;
      cut.hidden.push_back(row);
    }
  }
  return cuts;
}

bool can_be_tested(const TableData& table, std::span<const TaskAtOrigin> tasks) {
  const Numbers& time = table.column(*table.columns.order).values;
  return std::ranges::any_of(tasks, [&](const TaskAtOrigin& task) {
    const Rows known = table.known_rows(table.tasks[task.task]);
    return !task.hidden.empty() && known.size() > 1 && time[known[1]] <= task.last_known;
  });
}

OriginTables tables_at(const TableData& table, std::span<const TaskAtOrigin> tasks,
                       std::span<const std::size_t> unknown) {
  const Numbers& time = table.column(*table.columns.order).values;
  std::vector<Rows> known;
  for (const TaskAtOrigin& task : tasks) {
    Rows& rows = known.emplace_back(table.known_rows(table.tasks[task.task]));
    std::erase_if(rows, [&](std::size_t row) { return time[row] > task.last_known; });
  }
  const std::optional<FeatureRules> rules =
      unknown.empty() ? std::nullopt : std::make_optional<FeatureRules>(table, known);
  TableBuilder asked(table);
  TableBuilder answers(table);
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (tasks[i].hidden.empty()) continue;
    const std::string& name = table.tasks[tasks[i].task].name;
    for (const std::size_t row : known[i]) {
      asked.copy(name, row);
      answers.copy(name, row);
    }
    std::vector<RowValues> later;
    for (const std::size_t row : tasks[i].hidden) {
      answers.copy(name, row);
      later.push_back(table.values_of(row));
      for (const std::size_t feature : unknown) later.back().values[feature] = missing;
    }
    if (rules) rules->fill(known[i], later);
    for (const RowValues& row : later) asked.add_open(name, row);
  }

  OriginTables tables{table_before(table, tasks), std::move(asked).finish(), std::move(answers).finish()};
  tables.of_new_classes = hide_new_classes(tables.training, tables.answers);
  tables.asked.looks_ahead = !unknown.empty();
  for (const std::string& name : tables.training.drop_empty_features()) {
    for (TableData* other : {&tables.asked, &tables.answers}) other->drop_feature(other->place_of(name));
  }
  for (TableData* own : {&tables.training, &tables.asked, &tables.answers}) drop_unused_categories(*own);
  return tables;
}

}  // namespace tanml::meta::detail
