#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>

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
  /// Those of each named task, by the hash of its name.
  std::map<double, Range> of_tasks{};

  /// Counts the tasks' known rows, and takes in their times.
  void add(const TaskData& data);
  /// From now on it keeps this task's own times. `add` must follow.
  void name(const TaskData& data, const Split& task);
};

}  // namespace tanml::meta::detail
