#pragma once

#include <cstdint>

#include "learner/points.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::meta::detail {

struct SplitPoints {
  PointVars support;
  PointVars query;
};

/// What decides a draw.
struct Draw {
  Splits splits = Splits::random;
  std::uint64_t seed = 0;
  Var iteration;
  Var task;
};

/// Draws support and query points from all of a task's, whose padding comes last. It takes a bounded number
/// of them, so that a long task costs no more than one of 48 rows.
SplitPoints draw_split(const PointVars& points, Reduction reduction, const Draw& draw);

}  // namespace tanml::meta::detail
