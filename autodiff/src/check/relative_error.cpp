#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "tanml/autodiff/check.hpp"

namespace tanml::autodiff {

double relative_error(const Tensor& actual, const Tensor& expected, double least_scale) {
  if (actual.shape() != expected.shape()) {
    throw Error(fmt::format("relative_error: shapes {} and {} differ", to_string(actual.shape()),
                            to_string(expected.shape())));
  }
  double difference = 0;
  double scale = least_scale;
  for (std::size_t position = 0; position < actual.size(); ++position) {
    const double got = actual[position];
    const double wanted = expected[position];
    if (std::isfinite(got) && std::isfinite(wanted)) {
      difference = std::max(difference, std::abs(got - wanted));
      scale = std::max(scale, std::abs(wanted));
    } else if (got != wanted && !(std::isnan(got) && std::isnan(wanted))) {
      return std::numeric_limits<double>::infinity();
    }
  }
  return difference == 0 ? 0 : difference / scale;
}

}  // namespace tanml::autodiff
