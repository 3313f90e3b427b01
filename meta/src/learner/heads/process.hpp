// A Gaussian process on a task's residuals. Its covariance is the sum of its terms and of noise. The sizes of
// the noise and of the terms' kernels vary with the inputs.
#pragma once

#include <span>

#include "tanml/meta/head.hpp"

namespace tanml::meta::detail {

using Terms = std::span<const CovarianceTermPtr>;

ParameterSpecs process_specs(Terms terms, const HeadSizes& sizes, Random& random);

/// As TaskPrior::condition has it.
TaskPrior::Conditioned condition_process(Terms terms, const ParameterVars& parameters,
                                         const LikelihoodInput& input, const Var& residuals);

}  // namespace tanml::meta::detail
