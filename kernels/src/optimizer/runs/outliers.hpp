// Telling results that are out of all proportion from discoveries.
#pragma once

#include <vector>

#include "numerics/dense.hpp"

namespace tanml::kernels::detail {

using RunNumbers = std::vector<std::size_t>;

/// The finished runs of an experiment. A value that is not finite marks a failure.
struct Runs {
  const Matrix& points;
  Values values;
  bool maximize = false;
  /// Whether it is over, so that no result can be checked by another run.
  bool closed = false;
  /// Whether every setting goes in steps, so that a result is checked by repeating its run.
  bool discrete = false;

  double loss(std::size_t run) const { return maximize ? -values[run] : values[run]; }
};

/// Each list is in order.
struct Screening {
  RunNumbers believed;
  RunNumbers outliers;
  /// The outliers that would be a discovery if they were right.
  RunNumbers too_good;
};

Screening screen(const Runs& runs);

}  // namespace tanml::kernels::detail
