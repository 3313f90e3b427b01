#pragma once

#include <optional>

#include "numerics/dense.hpp"

namespace tanml::kernels::detail {

/// A Gaussian process of zero mean, conditioned on targets y. It sees covariances, never points.
class Posterior {
 public:
  /// `gram` is K, with the noise on its diagonal. Empty unless it is positive definite.
  static std::optional<Posterior> of(Matrix gram, const Vector& y);

  struct Moments {
    Vector means;
    Vector variances;
  };

  /// At new points, each given by a row of covariances with the old ones and by its prior variance.
  Moments at(Matrix covariances, const Vector& variances) const;

  /// K⁻¹y
  const Vector& coefficients() const { return coefficients_; }
  /// Each target less its prediction from the others.
  Vector left_out_errors() const { return coefficients_ / cholesky_.inverse_diagonal(); }
  /// yᵀK⁻¹y
  double misfit() const { return misfit_; }
  double log_determinant() const { return cholesky_.log_determinant(); }

 private:
  Posterior(Cholesky cholesky, const Vector& y)
      : cholesky_(std::move(cholesky)), coefficients_(cholesky_.solve(y)), misfit_(dot(y, coefficients_)) {}

  Cholesky cholesky_;
  Vector coefficients_;
  double misfit_;
};

}  // namespace tanml::kernels::detail
