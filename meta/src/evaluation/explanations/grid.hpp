#pragma once

#include "data/statistics.hpp"

namespace tanml::meta::detail {

/// A few values that stand for all of a feature's.
struct Grid {
  static constexpr std::size_t most_values = 12;

  /// In rising order.
  Numbers values{};
  /// The share of the rows that each stands for.
  Numbers shares{};

  /// From the 1st to the 99th percentile, and spread so that a rare value, such as a promotion's, is among
  /// them.
  static Grid of_numbers(Numbers cells);
  /// The commonest.
  static Grid of_categories(const Numbers& cells);
};

}  // namespace tanml::meta::detail
