#include "models/tables/size_law.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tanml::meta::detail {
namespace {

double root_mean_square(std::span<const double> values) {
  return std::sqrt(dot(values, values) / static_cast<double>(values.size()));
}

}  // namespace

double robust_power(std::span<const double> x, std::span<const double> y) {
  Numbers slopes;
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double slope = std::log(y[i] / y[j]) / std::log(x[i] / x[j]);
      if (std::isfinite(slope)) slopes.push_back(slope);
    }
  }
  return quantile_of(std::move(slopes), 0.5);
}

SizeLaw SizeLaw::fit(std::span<const std::span<const double>> profiles, std::span<const double> errors) {
  Numbers sizes;
  Numbers swings;
  for (const std::span<const double> profile : profiles) {
    swings.push_back(std::hypot(root_mean_square(SizeLaw().shape_of(profile)), errors[sizes.size()]));
    sizes.push_back(root_mean_square(profile));
  }
  return {.least = std::max(quantile_of(sizes, 0.02), 1e-100),
          .swing_power = std::clamp(robust_power(sizes, swings), 0.0, 1.0)};
}

double SizeLaw::size_of(std::span<const double> profile) const {
  return std::max(root_mean_square(profile), least);
}

double SizeLaw::unit_of(std::span<const double> profile) const {
  return std::pow(size_of(profile), swing_power);
}

Numbers SizeLaw::shape_of(std::span<const double> profile) const {
  const double mean = std::reduce(profile.begin(), profile.end()) / static_cast<double>(profile.size());
  const double unit = unit_of(profile);
  Numbers shape;
  for (const double value : profile) shape.push_back((value - mean) / unit);
  return shape;
}

}  // namespace tanml::meta::detail
