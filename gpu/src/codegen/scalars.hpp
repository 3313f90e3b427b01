// The source text for single numbers and the operations on them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mapping/engine.hpp"

namespace tanml::gpu::detail {

/// What every module starts with: the types `T` and `Index`, a function for each elementwise operation, and
/// device/routines.cu.
std::string prelude(Precision precision, bool wide_indices);

/// The number exactly as the precision holds it.
std::string literal(double value, Precision precision);

/// A call of the prelude's function for an elementwise operation, which has the formula of its row.
std::string expression(Op op, const std::vector<std::string>& operands, std::uint64_t seed = 0);

}  // namespace tanml::gpu::detail
