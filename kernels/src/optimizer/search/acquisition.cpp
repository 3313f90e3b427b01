#include "optimizer/search/acquisition.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tanml::kernels::detail {

Vector expected_improvement(const Forecasts& forecasts, double best) {
  using std::numbers::inv_sqrtpi;
  using std::numbers::sqrt2;
  Vector gains(forecasts.front().means.size());
  for (const auto& [weight, means, deviations, best_pending] : forecasts) {
    for (std::size_t i = 0; i < gains.size(); ++i) {
      const double deviation = std::max(deviations[i], 1e-12);
      const double z = (std::min(best, best_pending) - means[i]) / deviation;
      gains[i] +=
          weight * deviation * (z * std::erfc(-z / sqrt2) / 2 + std::exp(-z * z / 2) * inv_sqrtpi / sqrt2);
    }
  }
  return gains;
}

Vector confidence_bound(const Forecasts& forecasts, double kappa, double worst) {
  const Forecast mixture = pooled(forecasts);
  const Vector margin = worst - (mixture.means - kappa * mixture.deviations);
  return margin.apply([](double value) { return std::max(value, 0.0); });
}

}  // namespace tanml::kernels::detail
