#pragma once

#include <optional>
#include <span>

#include "data/task_data.hpp"

namespace tanml::meta::detail {

struct Cadence {
  /// The typical gap between rows, in the order column's units.
  double step = 1;
  /// A season's length in steps, or 1.
  std::size_t period = 1;
};

/// The season is the one that is given: in the order column's units, or in rows if that holds dates. Else it
/// is one that the targets show, or that the calendar suggests. The tasks' support rows are in time order.
Cadence find_cadence(const TaskData& data, std::span<const Split> tasks, std::optional<double> period);

}  // namespace tanml::meta::detail
