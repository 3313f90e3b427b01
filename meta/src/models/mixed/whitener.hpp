#pragma once

#include <span>
#include <vector>

#include "tanml/meta/mixed_model.hpp"

namespace tanml::meta::detail {

/// Multiplies by L⁻¹, where L Lᵀ is the covariance of a task's rows under a mixed model. It is a Kalman
/// filter on the level and the drift, so it takes time in proportion to the rows.
class Whitener {
 public:
  /// The times may not fall.
  Whitener(const MixedModel& model, std::span<const double> times);

  /// `values` has one number for each of the times.
  void apply(std::span<double> values) const;

  /// Of the covariance.
  double log_determinant() const { return log_determinant_; }

 private:
  struct Step {
    double decay;
    double level_gain;
    double drift_gain;
    double deviation;
  };

  std::vector<Step> steps_;
  double log_determinant_ = 0;
};

}  // namespace tanml::meta::detail
