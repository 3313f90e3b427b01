#pragma once

#include "learner/heads/head.hpp"

namespace tanml::meta::detail {

/// A Gaussian process on a task's residuals, conditioned on where its support points lie. With L the
/// Cholesky factor of their covariance, a query row's correction is `cross`ᵀ `whitened`.
struct Conditioned {
  Var whitened;         ///< L⁻¹ times the residuals: (support, columns).
  Var cross;            ///< L⁻¹ k(support, query)
  Var variance;         ///< (query, 1): what is left of each row's, noise included.
  Var log_determinant;  ///< Of L.
};

/// Without `options.process` there is only the noise.
Parameters initial_process(const BayesianHead& options, const HeadSizes& sizes, Random& random);

/// `residuals` is (support, columns). Those of padding are ignored.
Conditioned condition(const BayesianHead& options, const ParameterVars& parameters, const HeadInput& input,
                      const Var& residuals);

}  // namespace tanml::meta::detail
