#include "data/split.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "io/text.hpp"

namespace tanml::meta::detail {
namespace {

Split cut_in_half(const std::string& task, const Rows& rows) {
  const auto middle = rows.begin() + std::ssize(rows) / 2;
  return {.task = task, .support = {rows.begin(), middle}, .query = {middle, rows.end()}};
}

Split separate_open_rows(const NumericTable& table, const TaskRows& task) {
  Split split{.task = task.name};
  for (const std::uint32_t row : task.rows) (table.is_open(row) ? split.query : split.support).push_back(row);
  return split;
}

Rows in_time_order(const NumericTable& table, Rows rows) {
  const std::vector<double>& time = table.time;
  std::stable_sort(rows.begin(), rows.end(), [&](std::size_t a, std::size_t b) { return time[a] < time[b]; });
  return rows;
}

Rows shuffled(const Rows& rows, Random& random) {
  Rows result;
  for (const std::size_t i : random.permutation(rows.size())) result.push_back(rows[i]);
  return result;
}

}  // namespace

std::vector<TaskRows> tasks_to_halve(const NumericTable& table, const RunOptions& run) {
  std::vector<TaskRows> tasks;
  std::size_t open_rows = 0;
  for (const TaskRows& task : table.tasks) {
    Rows known = separate_open_rows(table, task).support;
    open_rows += task.rows.size() - known.size();
    if (known.size() >= 2) tasks.push_back({.name = task.name, .rows = std::move(known)});
  }
  if (tasks.empty()) {
    throw Error(fmt::format(
        "{}: no task in column {} has two rows with a value of {}: one to adapt to and one to score",
        table.source, in_quotes(table.task_column), in_quotes(table.target_column)));
  }
  const std::string target = in_quotes(table.target_column);
  if (open_rows > 0) {
    run.note(fmt::format("Left out {} without a value of {}.", counted(open_rows, "row"), target));
  }
  if (const std::size_t short_tasks = table.tasks.size() - tasks.size(); short_tasks > 0) {
    run.note(
        fmt::format("Left out {} with fewer than two values of {}.", counted(short_tasks, "task"), target));
  }
  return tasks;
}

Split halve_at_random(const TaskRows& task, Random& random) {
  return cut_in_half(task.name, shuffled(task.rows, random));
}

Split halve_as_in_use(const NumericTable& table, const TaskRows& task, Random& random) {
  if (table.time.empty()) return halve_at_random(task, random);
  return cut_in_half(task.name, in_time_order(table, task.rows));
}

std::vector<Split> split_off_open_rows(const NumericTable& table) {
  std::vector<Split> splits;
  for (const TaskRows& task : table.tasks) {
    Split split = separate_open_rows(table, task);
    if (!split.query.empty()) splits.push_back(std::move(split));
  }
  return splits;
}

Rows support_within_limit(const NumericTable& table, const Split& split) {
  if (split.support.size() <= most_head_rows) return split.support;
  Random random(0);
  const Rows rows =
      table.time.empty() ? shuffled(split.support, random) : in_time_order(table, split.support);
  return {rows.end() - most_head_rows, rows.end()};
}

std::vector<Task> standardised_tasks(const NumericTable& table, std::span<const Split> splits,
                                     const Scaling& scaling) {
  std::vector<Task> tasks;
  for (const Split& split : splits) {
    tasks.push_back({.support = scaling.standardised(table.points(split.support)),
                     .query = scaling.standardised(table.points(split.query))});
  }
  return tasks;
}

}  // namespace tanml::meta::detail
