#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/split.hpp"
#include "models/spec.hpp"

namespace tanml::meta::detail {

struct Partition {
  std::vector<Split> training;
  std::vector<Split> validation;
};

/// Holds out a share of the tasks for validation, and halves every task as the spec says.
Partition partition_tasks(const TaskData& data, const ModelSpec& spec, double validation,
                          const NoteCallback& note);

/// The first of them are then a fair sample.
void shuffle(std::vector<Split>& tasks, std::uint64_t seed);

std::vector<std::string> task_names(const TaskData& data, std::span<const Split> splits);
bool has_negative_target(const TaskData& data, std::span<const Split> splits);

/// These tasks alone, with their rows in the table's order.
TaskData select_whole_tasks(const TaskData& data, std::span<const Split> splits);

}  // namespace tanml::meta::detail
