// How much a run at each point is worth, from the surrogate's forecasts there. The objective is minimised.
#pragma once

#include <vector>

#include "optimizer/surrogate.hpp"

namespace tanml::kernels::detail {

/// E max(0, best − f), where a run under way may be the best.
Vector expected_improvement(const Forecasts& forecasts, double best);

/// How far the mean less `kappa` standard deviations lies below `worst`, or 0.
Vector confidence_bound(const Forecasts& forecasts, double kappa, double worst);

/// A guess at the chance that a run succeeds. It is 0 where one failed, and recovers over about half the
/// distance from there to the nearest success, so a stray failure closes off less than a failing region does.
class SuccessChance {
 public:
  SuccessChance(Matrix failures, const Matrix& successes);

  double operator()(Values point) const;

 private:
  Matrix failures_;
  std::vector<double> radii_;
};

}  // namespace tanml::kernels::detail
