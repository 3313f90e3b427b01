// Which of a stage's instructions must wait for each other.
#pragma once

#include <span>
#include <vector>

#include "codegen/places.hpp"
#include "mapping/division.hpp"

namespace tanml::gpu::detail {

/// Cuts a stage into parts that have nothing to do with each other, such as the work on different layers.
/// In blocks of their own they run side by side.
std::vector<Stage> split_into_strands(const Program& program, const Stage& stage, const Usage& usage);

/// For each instruction of a block, whether it may touch what another thread has touched since the last
/// barrier, one of the two by writing.
std::vector<bool> needs_barriers(std::span<const Division> divisions, const Places& places);

}  // namespace tanml::gpu::detail
