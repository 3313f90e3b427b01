// The squared exponential with a length for each setting, and how well it explains standardised values.
#pragma once

#include "gaussian_process/posterior.hpp"
#include "optimizer/runs/space.hpp"

namespace tanml::kernels::detail {

/// The prior on the amplitude is worth this many runs of variance 1.
inline constexpr double prior_runs = 1;

/// It grows as distances do. The log of the settings' common length is normal around it, with deviation 1.
double usual_length(const Space& space);

/// Between each row of `a` and each row of `b`.
Matrix plain_covariances(const Matrix& a, const Matrix& b, const Vector& lengths);

/// The covariance amplitude² · (1 + plain + noise). The 1 is for the unknown mean.
struct PlainFit {
  /// The settings' common length, and each coordinate's over that.
  double length = 0;
  Vector aspect;
  double noise = 0;

  /// The most probable one, with the amplitude integrated out.
  static PlainFit of(const Space& space, const Matrix& x, const Vector& y);

  /// Without the noise.
  Matrix covariances(const Matrix& a, const Matrix& b) const;
  /// Empty if rounding errors leave the covariance indefinite.
  std::optional<Posterior> posterior(const Matrix& x, const Vector& y) const;
};

/// Of a PlainFit's posterior, up to a constant. It is very low if there is none.
double plain_log_evidence(const std::optional<Posterior>& posterior);

}  // namespace tanml::kernels::detail
