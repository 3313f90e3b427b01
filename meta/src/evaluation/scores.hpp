// A model's errors beside those of the baselines.
#pragma once

#include <span>

#include "data/split.hpp"
#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {

/// The scores of each of the splits, which have support rows and one prediction each, and of them all.
Evaluation score_splits(const TaskData& data, std::span<const Split> splits,
                        std::span<const Prediction> predictions, const TargetModel& learned);

}  // namespace tanml::meta::detail
