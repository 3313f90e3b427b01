// Partial dependence: some rows of each task are hidden, and predicted again with one feature changed.
#pragma once

#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {

/// Throws if the model has too many features for it.
void check_effects(const Columns& columns);

/// Of each feature that varies in the table, and of any season. The most important comes first.
std::vector<Effect> effects_of(const Model& model, std::size_t target, const TableData& table,
                               const Cadence& cadence, const RunOptions& run);

}  // namespace tanml::meta::detail
