// The gradient of a wide layer for a few points is a product of two thin matrices, the adjoints and the data.
// Then ⟨PᵢᵀQᵢ, PⱼᵀQⱼ⟩ = Σ PᵢPⱼᵀ ∘ QᵢQⱼᵀ, in which the data's part is the same in every replay.
#pragma once

#include <optional>

#include "tanml/autodiff/tape.hpp"

namespace tanml::autodiff::detail {

/// rows · rowsᵀ, if they are stacked from tasks and hold such products.
std::optional<Var> gram_by_factors(const Var& rows);

/// The diagonal of that, as a column.
std::optional<Var> squared_norms_by_factors(const Var& rows);

}  // namespace tanml::autodiff::detail
