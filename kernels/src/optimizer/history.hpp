#pragma once

#include <optional>
#include <vector>

#include "numerics/dense.hpp"

namespace tanml::kernels::detail {

/// Shifted and scaled to mean 0 and variance 1, without overflow. All zeros if they are constant.
Vector standardised(Vector values);

/// The finished runs of an experiment, sorted into those that are believed and those that are not.
struct History {
  /// A loss that is not finite marks a failure. Less is better.
  History(const Matrix& points, Values losses);

  /// Whether the successes have different values.
  bool varies() const { return y.size() > 0 && y.max() > 0; }
  /// The best success within the box, if any is: one outside it may be out of reach. There must be a success.
  std::size_t incumbent() const;

  Matrix successes;
  /// Their numbers among the runs, and their standardised losses.
  std::vector<std::size_t> numbers;
  Vector y;

  /// The outliers too.
  Matrix failures;
  /// The runs whose values are out of all proportion to the rest, and which no neighbour bears out.
  std::vector<std::size_t> outliers;
  /// The points of those among them that would be a discovery if they were right.
  Matrix too_good;
};

}  // namespace tanml::kernels::detail
