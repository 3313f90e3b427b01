// How well a model fits tasks that are new to it.
#pragma once

#include <span>
#include <vector>

#include "data/split.hpp"
#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {

/// Up to `most` of the tasks whose queries the model predicts worst: a quarter of them, or all whose error
/// would be odd in a training task, if those are more.
std::vector<Split> worst_fitted(const ModelData& model, std::size_t target, const TaskData& table,
                                std::span<const Split> tasks, std::size_t most,
                                const autodiff::Device& device);

/// Warns if the model has intervals, and they miss far more of the tasks' query rows than they should.
void warn_of_misfit(const ModelData& model, std::size_t target, const TaskData& table,
                    std::span<const Split> tasks, const RunOptions& run);

}  // namespace tanml::meta::detail
