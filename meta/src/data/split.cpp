#include "data/split.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/text.hpp"

namespace tanml::meta::detail {
namespace {

Split cut_in_half(std::size_t task, const Rows& rows) {
  const auto middle = rows.begin() + std::ssize(rows) / 2;
  return {.task = task, .support = {rows.begin(), middle}, .query = {middle, rows.end()}};
}

Rows in_time_order(const TaskData& table, Rows rows) {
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

std::vector<Split> tasks_to_halve(const TaskData& table, const NoteCallback& note) {
  std::vector<Split> tasks = table.all_tasks();
  std::size_t open_rows = 0;
  for (Split& task : tasks) open_rows += std::exchange(task.query, {}).size();
  std::erase_if(tasks, [](const Split& task) { return task.support.size() < 2; });
  if (tasks.empty()) {
    throw Error(fmt::format(
        "{}: no task in column {} has two rows with a value of {}: one to adapt to and one to score",
        table.source, in_quotes(table.task_column), in_quotes(table.target_column)));
  }
  const std::string target = in_quotes(table.target_column);
  if (open_rows > 0) {
    note(fmt::format("Left out {} without a value of {}.", counted(open_rows, "row"), target));
  }
  if (const std::size_t short_tasks = table.task_count() - tasks.size(); short_tasks > 0) {
    note(fmt::format("Left out {} with fewer than two values of {}.", counted(short_tasks, "task"), target));
  }
  return tasks;
}

Split halve_at_random(const Split& whole, Random& random) {
  return cut_in_half(whole.task, shuffled(whole.support, random));
}

Split halve_as_in_use(const TaskData& table, const Split& whole, Random& random) {
  if (table.time.empty()) return halve_at_random(whole, random);
  return cut_in_half(whole.task, in_time_order(table, whole.support));
}

Rows support_within_limit(const TaskData& table, const Split& split) {
  if (split.support.size() <= most_head_rows) return split.support;
  Random random(0);
  const Rows rows =
      table.time.empty() ? shuffled(split.support, random) : in_time_order(table, split.support);
  return {rows.end() - most_head_rows, rows.end()};
}

}  // namespace tanml::meta::detail
