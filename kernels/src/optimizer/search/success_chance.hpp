#pragma once

#include <optional>
#include <vector>

#include "gaussian_process/posterior.hpp"
#include "optimizer/priors/plain_covariance.hpp"
#include "optimizer/runs/history.hpp"

namespace tanml::kernels::detail {

/// A guess at the chance that a run succeeds, made cautious. It is the product of two factors.
class SuccessChance {
 public:
  SuccessChance(const Space& space, const History& history);

  Vector operator()(const Matrix& points) const;

 private:
  /// It is 0 where a run failed, and recovers over about half the distance from there to the nearest success.
  double clearance(Values point) const;

  Matrix failures_;
  std::vector<double> radii_;

  /// A regression of failure on the settings. It learns whole regions, such as all above some heat.
  Matrix runs_;
  PlainFit fit_;
  std::optional<Posterior> posterior_;
  /// Halfway between the standardised labels of success and of failure.
  double threshold_ = 0;
};

}  // namespace tanml::kernels::detail
