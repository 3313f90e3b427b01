#pragma once

#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {

/// Adds slots that stand in for the tasks that a target was trained on. Their points are those of the tasks'
/// profiles, and as many as the tasks of the other slots have.
void add_rehearsal(const TargetModel& learned, std::optional<std::size_t> time_input, Batches& batches);

}  // namespace tanml::meta::detail
