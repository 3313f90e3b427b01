#pragma once

#include <vector>

#include "tanml/meta/task.hpp"

namespace tanml::apps::gradcheck {

/// MAML's meta-gradient for a linear predictor without a bias, under the mean squared error:
/// Σᵢ (I − αHᵢ) ∇L(queryᵢ, θ0 − α gᵢ), in extended precision.
autodiff::Tensor closed_form(const std::vector<meta::Task>& tasks, const autodiff::Tensor& start,
                             double alpha);

}  // namespace tanml::apps::gradcheck
