#pragma once

#include <optional>
#include <vector>

#include "optimizer/priors/trend.hpp"
#include "optimizer/priors/tuned_covariance.hpp"

namespace tanml::kernels::detail {

/// What the earlier experiments have to offer. Each that is not flat gives a trend, and one alone gives a
/// tuned covariance too.
class Auxiliary {
 public:
  /// Throws, before any work, for data that does not fit the space or the limits. `probes` are points spread
  /// over the box.
  Auxiliary(const OptimizerOptions& options, const Space& space, const Matrix& probes);

  /// One for each experiment, without its weight.
  const std::vector<ExperimentReview>& reviews() const { return reviews_; }
  /// The numbers of the experiments that have a trend.
  const std::vector<std::size_t>& useful() const { return useful_; }
  /// Whether it has the trends of several experiments, or of some of them.
  bool is_population() const { return !trends_.empty(); }
  const std::optional<TunedCovariance>& tuned() const { return tuned_; }
  /// Where each useful experiment did best.
  const Matrix& best_points() const { return best_points_; }

  /// One for each useful experiment, on the scale of its standardised losses.
  Vector trends(Values point) const;

 private:
  std::vector<ExperimentReview> reviews_;
  std::vector<std::size_t> useful_;
  std::optional<TunedCovariance> tuned_;
  std::vector<Trend> trends_;
  Matrix best_points_;
};

}  // namespace tanml::kernels::detail
