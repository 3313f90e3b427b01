#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/split.hpp"
#include "models/spec.hpp"

namespace tanml::meta::detail {

struct Partition {
  /// This rank's own.
  std::vector<Split> halves;
  /// Places among those of all ranks, in order.
  std::vector<std::size_t> training;
  std::vector<std::size_t> validation;
};

/// Holds out a share of the tasks for validation, and halves every task as the spec says.
Partition partition_tasks(const TaskData& data, const ModelSpec& spec, double validation,
                          const NoteCallback& note);

/// The first of them are then a fair sample.
template <class T>
void shuffle(std::vector<T>& tasks, std::uint64_t seed) {
  constexpr std::uint64_t sample_stream = std::uint64_t{2} << 32;
  Random random(seed, sample_stream);
  for (std::size_t left = tasks.size(); left > 1; --left)
    std::swap(tasks[left - 1], tasks[random.below(left)]);
}

bool has_negative_target(const TaskData& data, std::span<const Split> splits);

/// These tasks alone, with their rows in the table's order.
TaskData select_whole_tasks(const TaskData& data, std::span<const Split> splits);

}  // namespace tanml::meta::detail
