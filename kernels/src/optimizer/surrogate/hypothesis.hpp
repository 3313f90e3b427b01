// What the objective may be: amplitude · (centre + residual · a Gaussian process).
#pragma once

#include <optional>
#include <vector>

#include "optimizer/surrogate/sites.hpp"

namespace tanml::kernels::detail {

/// The shares of the process's variance that go to K₂ᴬ and to the trends, as the mean of g(x)g(x′). The plain
/// covariance has the rest.
struct Blend {
  double tuned = 0;
  /// Whether K₂ᴬ is scaled to a unit diagonal. As it is, its variance gathers around the middle of the box.
  bool unit = false;
  double trend = 0;
  /// Whether the objective lies around one experiment's trend, rather than around a constant.
  bool centred = false;
  /// The prior probability that such a trend is upside down.
  double reversal = 0;
  /// Its prior probability, up to a factor.
  double prior = 1;

  double plain() const { return 1 - tuned - trend; }
  bool is_plain() const { return tuned == 0 && trend == 0; }
};

/// What the options and the auxiliary data give to weigh.
std::vector<Blend> blends(const OptimizerOptions& options, const Auxiliary& auxiliary,
                          const History& history);

/// The process's covariance: 1 + blend + noise. The 1 is for the unknown mean.
struct Hypothesis {
  Blend blend{};
  /// Of the plain covariance, along each coordinate.
  Vector lengths;
  double noise = 0;

  /// Without the noise: a row for each site and a column for each run.
  Matrix covariances(const Sites& sites, const Sites& runs) const;
  Vector variances(const Sites& sites) const;
};

/// What the objective lies around, and how closely.
struct Centre {
  /// A column of the sites' trends.
  std::size_t trend = 0;
  /// 1 or −1; or 0 for a constant.
  double sign = 0;
  double residual = 1;
  double log_prior = 0;
};

/// Those that go with a blend. Their prior probabilities add up to 1.
std::vector<Centre> centres(const Blend& blend, std::size_t trends);

}  // namespace tanml::kernels::detail
