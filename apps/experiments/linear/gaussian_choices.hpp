#pragma once

#include "experiments/methods.hpp"

namespace tanml::apps::experiments {

/// Gaussian TANML under each reading of σ², at the paper's rates and at others.
std::vector<Row> gaussian_choices(const PaperRecipe& paper, const std::vector<double>& published);

}  // namespace tanml::apps::experiments
