#pragma once

#include <span>
#include <vector>

#include "tanml/meta/mixed_model.hpp"

namespace tanml::meta::detail {

/// Multiplies by L⁻¹, where L Lᵀ is the covariance of a task's rows under a mixed model. It is a Kalman
/// filter on the level and the drift, so it takes time in proportion to the rows.
class Whitener {
 public:
  explicit Whitener(const MixedModel& model) : model_(model) {}

  /// They may not fall. It keeps what it has worked out for the first rows of earlier tasks with the same
  /// gaps.
  void set_times(std::span<const double> times);

  /// `values` has one number for each of the times.
  void apply(std::span<double> values) const;

  /// Of the covariance.
  double log_determinant() const { return rows_ == 0 ? 0 : steps_[rows_ - 1].log_determinant; }

 private:
  struct Step {
    double gap = 0;
    double decay = 1;
    double level_gain = 0;
    double drift_gain = 0;
    double inverse_deviation = 1;
    /// Of the rows so far, and the covariance of the level and the drift given those.
    double log_determinant = 0;
    double level = 0;
    double drift = 0;
    double both = 0;
  };

  Step after(Step step, double gap) const;

  const MixedModel& model_;
  std::vector<Step> steps_;
  std::size_t rows_ = 0;
};

}  // namespace tanml::meta::detail
