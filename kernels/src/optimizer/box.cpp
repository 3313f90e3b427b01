#include "optimizer/box.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "numerics/points.hpp"

namespace tanml::kernels::detail {
namespace {

/// A point farther out than this has no bearing on the box, and its squared distance must not overflow.
constexpr double horizon = 1e3;

}  // namespace

Box::Box(std::vector<Bound> bounds) : bounds_(std::move(bounds)) {
  if (bounds_.empty() || bounds_.size() > Optimizer::max_dimensions) {
    throw Error(fmt::format("there are {} bounds, but there must be from 1 to {}", bounds_.size(),
                            Optimizer::max_dimensions));
  }
  for (std::size_t d = 0; d < bounds_.size(); ++d) {
    const auto [low, high] = bounds_[d];
    if (!(low < high && std::isfinite(high - low))) {
      throw Error(fmt::format("bound {} goes from {} to {}, but must be finite and start below its end", d,
                              low, high));
    }
  }
}

Vector Box::scaled(Values point) const {
  check_values(point, dimensions(), "a point");
  Vector result(dimensions());
  for (std::size_t d = 0; d < dimensions(); ++d) {
    const auto [low, high] = bounds_[d];
    result[d] = std::clamp((point[d] - low) / (high - low) * 2 - 1, -horizon, horizon);
  }
  return result;
}

std::vector<double> Box::unscaled(Values point) const {
  std::vector<double> result;
  for (std::size_t d = 0; d < dimensions(); ++d) {
    result.push_back(std::lerp(bounds_[d].low, bounds_[d].high, std::clamp((point[d] + 1) / 2, 0.0, 1.0)));
  }
  return result;
}

}  // namespace tanml::kernels::detail
