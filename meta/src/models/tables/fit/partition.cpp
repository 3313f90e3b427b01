#include "models/tables/fit/partition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/text.hpp"
#include "models/tables/task_names.hpp"

namespace tanml::meta::detail {
namespace {

/// Rounded, but at least one if any is asked for.
std::size_t count_validation_tasks(double share, std::size_t tasks) {
  if (share == 0) return 0;
  const std::size_t count = std::max(1L, std::lround(share * static_cast<double>(tasks)));
  if (count < tasks) return std::min(count, most_named_tasks);
  throw Error(
      fmt::format("validation is {}, which leaves none of {} to train on", share, counted(tasks, "task")));
}

}  // namespace

Partition partition_tasks(const NumericTable& table, const Settings& settings, const RunOptions& run) {
  // Far from the trainer's streams, so that the split is independent of the starting values.
  constexpr std::uint64_t split_stream = std::uint64_t{1} << 32;
  Random random(*settings.seed, split_stream);
  std::vector<TaskRows> tasks = tasks_to_halve(table, run);
  const std::size_t held_out = count_validation_tasks(*settings.validation, tasks.size());
  const std::vector<std::size_t> ranks = random.permutation(tasks.size());
  Partition partition;
  partition.training.reserve(tasks.size() - held_out);
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const TaskRows task = std::move(tasks[i]);
    if (ranks[i] < held_out) {
      partition.validation.push_back(halve_as_in_use(table, task, random));
    } else if (settings.recipe == Recipe::standard) {
      partition.training.push_back(halve_as_in_use(table, task, random));
    } else {
      partition.training.push_back(halve_at_random(task, random));
    }
  }
  return partition;
}

void shuffle(std::vector<Split>& tasks, std::uint64_t seed) {
  constexpr std::uint64_t sample_stream = std::uint64_t{2} << 32;
  Random random(seed, sample_stream);
  for (std::size_t left = tasks.size(); left > 1; --left)
    std::swap(tasks[left - 1], tasks[random.below(left)]);
}

Rows all_rows(std::span<const Split> splits) {
  Rows rows;
  for (const Split& split : splits) {
    rows.insert(rows.end(), split.support.begin(), split.support.end());
    rows.insert(rows.end(), split.query.begin(), split.query.end());
  }
  return rows;
}

std::vector<std::string> task_names(std::span<const Split> splits) {
  std::vector<std::string> names(splits.size());
  std::transform(splits.begin(), splits.end(), names.begin(), [](const Split& split) { return split.task; });
  return names;
}

NumericTable select_tasks(const NumericTable& table, const Partition& tasks) {
  NumericTable selected{.source = table.source,
                        .task_column = table.task_column,
                        .target_column = table.target_column,
                        .inputs = std::vector<std::vector<double>>(table.inputs.size()),
                        .classes = table.classes,
                        .time_input = table.time_input,
                        .weekly = table.weekly};
  for (const std::vector<Split>* splits : {&tasks.training, &tasks.validation}) {
    for (const Split& split : *splits) {
      Rows& rows = selected.tasks.emplace_back(TaskRows{split.task, all_rows({&split, 1})}).rows;
      std::sort(rows.begin(), rows.end());
      for (std::uint32_t& row : rows) {
        for (std::size_t i = 0; i < table.inputs.size(); ++i)
          selected.inputs[i].push_back(table.inputs[i][row]);
        if (!table.time.empty()) selected.time.push_back(table.time[row]);
        selected.target.push_back(table.target[row]);
        row = static_cast<std::uint32_t>(selected.target.size() - 1);
      }
    }
  }
  return selected;
}

}  // namespace tanml::meta::detail
