#include "models/tables/fit/partition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text.hpp"
#include "models/tables/model_data.hpp"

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

Partition partition_tasks(const TaskData& data, const ModelSpec& spec, double validation,
                          const NoteCallback& note) {
  // Far from the trainer's streams, so that the split is independent of the starting values.
  constexpr std::uint64_t split_stream = std::uint64_t{1} << 32;
  Random random(spec.seed, split_stream);
  Partition partition{.halves = tasks_to_halve(data, note, spec.history != HistoryKind::none)};
  const std::size_t count = data.peers.total(partition.halves.size());
  const std::size_t held_out = count_validation_tasks(validation, count);
  const std::vector<std::size_t> order = random.permutation(count);
  partition.training.reserve(count - held_out);
  for (std::size_t i = 0; i < count; ++i)
    (order[i] < held_out ? partition.validation : partition.training).push_back(i);
  std::size_t place = data.peers.before(partition.halves.size());
  const auto halve = [&](Split& task) {
    const bool as_in_use = order[place++] < held_out || spec.halves_in_order;
    task = as_in_use ? halve_as_in_use(data, task, random) : halve_at_random(task, random);
  };
  data.peers.in_turn([&] { std::ranges::for_each(partition.halves, halve); }, random);
  return partition;
}

bool has_negative_target(const TaskData& data, std::span<const Split> splits) {
  const auto negative = [&](std::size_t row) { return data.target[row] < 0; };
  return std::ranges::any_of(splits,
                             [&](const Split& split) { return std::ranges::any_of(split.rows(), negative); });
}

TaskData select_whole_tasks(const TaskData& data, std::span<const Split> splits) {
  std::vector<Split> whole;
  for (const Split& split : splits) {
    Rows& rows = whole.emplace_back(Split{.task = split.task, .support = split.rows()}).support;
    std::sort(rows.begin(), rows.end());
  }
  return data.select(whole);
}

}  // namespace tanml::meta::detail
