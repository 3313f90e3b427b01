#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/split.hpp"

namespace tanml::meta::detail {

struct Partition {
  std::vector<Split> training;
  std::vector<Split> validation;
};

/// Holds out the validation tasks, and halves every task as the recipe does.
Partition partition_tasks(const NumericTable& table, const Settings& settings, const RunOptions& run);

/// The first of them are then a fair sample.
void shuffle(std::vector<Split>& tasks, std::uint64_t seed);

Rows all_rows(std::span<const Split> splits);
std::vector<std::string> task_names(std::span<const Split> splits);

/// A table of these tasks alone.
NumericTable select_tasks(const NumericTable& table, const Partition& tasks);

}  // namespace tanml::meta::detail
