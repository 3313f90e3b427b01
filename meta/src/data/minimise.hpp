#pragma once

#include <functional>
#include <utility>

#include "data/statistics.hpp"

namespace tanml::meta::detail {

struct Search {
  /// The bounds of every coordinate.
  double low = 0;
  double high = 1;
  double first_step = 0;
  double last_step = 0;
  int most_evaluations = 0;
};

/// The least value that BOBYQA finds, and where. It needs no derivatives.
std::pair<double, Numbers> minimise(const std::function<double(const Numbers&)>& function, Numbers start,
                                    const Search& search);

}  // namespace tanml::meta::detail
