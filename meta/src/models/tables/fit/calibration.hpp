// How far a model's errors on its training tasks can be believed.
#pragma once

#include <span>

#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {

/// Sets the width of a head's intervals by how many of the training tasks' query rows they cover. Training
/// learns it under the noise of variational Bayes, and on tasks that it fits better than it will new ones.
void calibrate_intervals(const Learner& learner, std::span<const Task> training, Parameters& parameters,
                         const RunOptions& run);

/// The share by which the learner's squared error would be larger on its training tasks, had it not seen
/// them. It trains another without a third of them. A usual figure if the tasks are too few to tell, or so
/// many, or the iterations so few, that it is not worth the time.
double measure_optimism(const Learner& learner, std::span<const Task> training, const Parameters& parameters,
                        TrainOptions options, const PhaseCallback& phase);

/// Warns if the model has intervals, and they miss far more of the tasks' query rows than they should.
void warn_of_misfit(const ModelData& model, std::size_t target, const TaskData& data,
                    std::span<const Split> tasks, const RunOptions& run);

}  // namespace tanml::meta::detail
