#include "models/tables/fit/later_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "data/inputs/input_columns.hpp"
#include "data/split.hpp"
#include "io/text.hpp"
#include "learner/parts.hpp"

namespace tanml::meta::detail {
namespace {

void shift_time(TaskData& data, std::size_t task, double shift) {
  auto& [values, per_task] = data.inputs[*data.time_input];
  const std::size_t end = per_task ? task + 1 : data.offsets[task + 1];
  for (std::size_t i = per_task ? task : data.offsets[task]; i < end; ++i) values[i] += shift;
}

/// A bounded number of them, each with a bounded number of rows on either side.
void keep_sample(const TaskData& data, std::span<const Split> tasks, LaterRows& later) {
  constexpr std::size_t most_tasks = 1024;
  constexpr std::ptrdiff_t most_seen = 512;
  constexpr std::ptrdiff_t most_ahead = 16;
  std::vector<Split> sample;
  for (const std::size_t place : evenly_spaced(std::min(tasks.size(), most_tasks), tasks.size())) {
    const auto& [task, seen, ahead] = tasks[place];
    sample.push_back({task,
                      {seen.end() - std::min(std::ssize(seen), most_seen), seen.end()},
                      {ahead.begin(), ahead.begin() + std::min(std::ssize(ahead), most_ahead)}});
  }
  later.continued = data.select(sample);
  for (std::size_t task = 0; task < sample.size(); ++task) {
    Split& split = later.splits.emplace_back(std::move(sample[task]));
    split.task = task;
    const std::uint32_t first = later.continued.offsets[task];
    std::iota(split.support.begin(), split.support.end(), first);
    std::iota(split.query.begin(), split.query.end(), first + split.support.size());
  }
}

}  // namespace

LaterRows keep_later_rows(const Columns& columns, const TargetModel& learned, TaskData& data,
                          const NoteCallback& note) {
  std::vector<Split> tasks = data.all_tasks();
  LaterRows later{.known = SeenNames(learned).among(data, tasks)};
  const bool recorded = learned.record && learned.record->covered;
  // A task of one row is in the record alone.
  for (std::size_t task = 0; recorded && task < tasks.size(); ++task)
    later.known[task] = learned.record->times_of(data.names[task]).has_value();
  std::erase_if(tasks, [&](const Split& task) { return !later.known[task.task] || task.support.empty(); });
  if (tasks.empty()) return later;
  const std::string which =
      fmt::format("the names of {} of the {}", tasks.size(), counted(data.task_count(), "task"));
  if (!recorded) {
    note(
        fmt::format("Warning: the model knows {}, but not which of their rows it has seen, since {}. Any "
                    "such rows now count twice.",
                    which, columns.order ? "an earlier version saved it" : "there is no order column"));
    return later;
  }

  Random unused(0);
  Rows seen;
  std::vector<std::string> cut_short;
  for (Split& task : tasks) {
    const Rows rows = as_met(data, std::move(task.support), unused);
    const auto [first, last] = learned.record->times_of(data.names[task.task]).value();
    if (data.time[rows.back()] < last) cut_short.push_back(data.names[task.task]);
    const auto next =
        std::ranges::upper_bound(rows, last, {}, [&](std::size_t row) { return data.time[row]; });
    task = {task.task, {rows.begin(), next}, {next, rows.end()}};
    if (columns.time_origin == TimeOrigin::task)
      shift_time(data, task.task,
                 std::max(data.time[rows.front()] - first, 0.0) / unit_of(columns, *columns.order));
    seen.insert(seen.end(), task.support.begin(), task.support.end());
    later.rows += task.query.size();
  }
  note(fmt::format("The model knows {}. It learns from {} of theirs, and leaves out {} that it has seen.{}",
                   which, counted(later.rows, "later row"), seen.size(),
                   seen.empty() ? "" : " If these are other tasks, give them other names."));
  if (!cut_short.empty()) {
    note(fmt::format(
        "Warning: the model has seen later times of {} than this table has, such as {}. If a time "
        "was mistyped then, train afresh.",
        counted(cut_short.size(), "task"), in_quotes(cut_short[0])));
  }
  std::erase_if(tasks, [](const Split& task) { return task.query.empty(); });
  if (!tasks.empty()) keep_sample(data, tasks, later);
  for (const std::size_t row : seen) data.leave_out(row);
  return later;
}

}  // namespace tanml::meta::detail
