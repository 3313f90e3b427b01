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

Rows shuffled(const Rows& rows, Random& random) {
  Rows result;
  for (const std::size_t i : random.permutation(rows.size())) result.push_back(rows[i]);
  return result;
}

}  // namespace

Rows as_met(const TaskData& data, Rows rows, Random& random) {
  if (data.time.empty()) return shuffled(rows, random);
  std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return data.time[row]; });
  return rows;
}

std::vector<Split> tasks_to_halve(const TaskData& data, const NoteCallback& note, bool uses_single_rows) {
  HalvingCounts counts;
  std::vector<Split> tasks = tasks_to_halve(data, counts, uses_single_rows);
  data.peers.total(counts).tell(data.source, data.task_column, data.target_column, note, uses_single_rows);
  return tasks;
}

std::vector<Split> tasks_to_halve(const TaskData& data, HalvingCounts& counts, bool uses_single_rows) {
  std::vector<Split> tasks = data.all_tasks();
  for (Split& task : tasks) counts.open_rows += std::exchange(task.query, {}).size();
  const auto is_left_out = [&](const Split& task) {
    return task.support.size() < (uses_single_rows ? 1 : 2);
  };
  counts.short_tasks += std::ranges::count_if(tasks, is_left_out);
  std::erase_if(tasks, [](const Split& task) { return task.support.size() < 2; });
  counts.tasks += tasks.size();
  return tasks;
}

void HalvingCounts::tell(const std::string& source, const std::string& task_column,
                         const std::string& target_column, const NoteCallback& note,
                         bool uses_single_rows) const {
  if (tasks == 0) {
    throw Error(fmt::format(
        "{}: no task in column {} has two rows with a value of {}: one to adapt to and one to score", source,
        in_quotes(task_column), in_quotes(target_column)));
  }
  const std::string target = in_quotes(target_column);
  if (open_rows > 0) {
    note(fmt::format("Left out {} without a value of {}.", counted(open_rows, "row"), target));
  }
  if (short_tasks > 0) {
    note(fmt::format("Left out {} with {} of {}.", counted(short_tasks, "task"),
                     uses_single_rows ? "no value" : "fewer than two values", target));
  }
}

Split halve_at_random(const Split& whole, Random& random) {
  return cut_in_half(whole.task, shuffled(whole.support, random));
}

Split halve_as_in_use(const TaskData& data, const Split& whole, Random& random) {
  return cut_in_half(whole.task, as_met(data, whole.support, random));
}

Rows support_within_limit(const TaskData& data, const Split& split, std::size_t most) {
  if (split.support.size() <= most) return split.support;
  Random random(0);
  const Rows rows = as_met(data, split.support, random);
  return {rows.end() - static_cast<std::ptrdiff_t>(most), rows.end()};
}

}  // namespace tanml::meta::detail
