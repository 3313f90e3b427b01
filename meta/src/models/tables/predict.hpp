#pragma once

#include <span>
#include <vector>

#include "data/split.hpp"
#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {

/// For each split, what the model predicts for its query rows, in the table's units. `probes`, which is
/// (rows, inputs), takes the place of every split's query.
std::vector<Prediction> predict_splits(const ModelData& model, std::size_t target, const TaskData& table,
                                       std::span<const Split> splits, const autodiff::Device& device,
                                       const Tensor* probes = nullptr);

}  // namespace tanml::meta::detail
