#pragma once

#include <span>

#include "tanml/meta/adapter.hpp"

namespace tanml::meta::detail {

/// Sets the width of a head's intervals by how many of the training tasks' query rows they cover. Training
/// learns it under the noise of variational Bayes, and on tasks that it fits better than it will new ones.
void calibrate_intervals(const Learner& learner, std::span<const Task> training, Parameters& parameters,
                         const autodiff::Device& device);

}  // namespace tanml::meta::detail
