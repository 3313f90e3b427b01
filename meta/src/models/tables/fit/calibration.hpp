// How many rows a model's intervals cover.
#pragma once

#include <span>

#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {

/// Sets the width of a head's intervals by how many of the training tasks' query rows they cover. Training
/// learns it under the noise of variational Bayes, and on tasks that it fits better than it will new ones.
void calibrate_intervals(const Learner& learner, std::span<const Task> training, Parameters& parameters,
                         const autodiff::Device& device);

/// Warns if the model has intervals, and they miss far more of the tasks' query rows than they should.
void warn_of_misfit(const ModelData& model, std::size_t target, const TaskData& data,
                    std::span<const Split> tasks, const RunOptions& run);

}  // namespace tanml::meta::detail
