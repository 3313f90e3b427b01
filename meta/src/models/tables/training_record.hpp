#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "data/outliers.hpp"

namespace tanml::meta::detail {

/// 52 bits, which a double holds exactly.
double hash_of_name(std::string_view name);

/// Which rows a model has learned from, so that an update can tell those that are new.
struct TrainingRecord {
  std::size_t rows = 0;
  /// The tasks of an iteration.
  std::size_t batch = 0;
  /// The first and the last time, if there is an order.
  std::optional<Range> covered{};
  /// With an order, those of each task, by the rising hash of its name.
  std::vector<std::pair<double, Range>> of_tasks{};

  /// Counts the tasks' known rows, and takes in their times.
  void add(const TaskData& data);
  std::optional<Range> times_of(std::string_view task) const;
};

}  // namespace tanml::meta::detail
