#pragma once

#include <cmath>
#include <functional>

#include "fixtures.hpp"
#include "tanml/kernels/optimizer.hpp"

namespace tanml::kernels {

using Objective = std::function<double(std::span<const double>)>;

inline const std::vector<Bound> square{{-1, 1}, {-1, 1}};

inline double bowl(std::span<const double> x) {
  return std::pow(x[0] - 0.3, 2) + 2 * std::pow(x[1] + 0.5, 2);
}
inline double waves(std::span<const double> x) { return std::sin(4 * x[0]) * std::cos(3 * x[1]); }

inline AuxiliaryData sample(const Objective& function, std::size_t count, std::uint64_t seed = 7) {
  Random random(seed);
  AuxiliaryData data{.x = random_points(count, 2, random)};
  for (std::size_t i = 0; i < count; ++i) data.y.push_back(function(row(data.x, i)));
  return data;
}

/// Returns the least value found.
inline double search(Optimizer& optimizer, const Objective& objective, int steps) {
  double least = HUGE_VAL;
  for (int step = 0; step < steps; ++step) {
    const Numbers point = optimizer.ask().point;
    optimizer.tell(point, objective(point));
    least = std::fmin(least, objective(point));
  }
  return least;
}

inline void tell_all(Optimizer& optimizer, const AuxiliaryData& runs) {
  for (std::size_t i = 0; i < runs.y.size(); ++i) optimizer.tell(row(runs.x, i), runs.y[i]);
}

}  // namespace tanml::kernels
