#pragma once

#include <cmath>
#include <span>

#include "data/statistics.hpp"

namespace tanml::meta::detail {

/// How tasks' profiles grow with their size, which is a profile's root mean square. Sales swing in proportion
/// to it, and temperatures do not. Taking that out leaves a task's shape.
struct SizeLaw {
  /// Smaller tasks are taken to be of this size.
  double least = 1;
  /// The powers of the size that the swings follow, and then the outlier scores that are left.
  double swing_power = 0;
  double score_power = 0;

  /// From profiles, and the error on each one's task. It leaves `score_power` at 0.
  static SizeLaw fit(std::span<const std::span<const double>> profiles, std::span<const double> errors);

  bool is_valid() const {
    return least > 0 && swing_power >= 0 && swing_power <= 1 && std::abs(score_power) <= 1;
  }

  double size_of(std::span<const double> profile) const;
  /// What a task's swings and errors are divided by.
  double unit_of(std::span<const double> profile) const;
  /// Less its mean, and in that unit.
  Numbers shape_of(std::span<const double> profile) const;
};

/// The power of x that y follows, as the median over all pairs. Values of 0 do not count.
double robust_power(std::span<const double> x, std::span<const double> y);

}  // namespace tanml::meta::detail
