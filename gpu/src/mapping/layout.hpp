// A plan's working memory is one allocation: the arena, then the constants, then the temporaries that spill
// out of shared memory. Positions are in scalars.
#pragma once

#include "mapping/engine.hpp"

namespace tanml::gpu::detail {

inline std::size_t constants_start(const Program& program) { return program.arena_size; }

inline std::size_t spill_start(const Program& program) {
  return round_up(constants_start(program) + program.constants.size(), program.target.alignment);
}

/// For a buffer in the arena or among the constants.
inline std::size_t start_of(const Program& program, const Buffer& buffer) {
  return buffer.address + (buffer.home == Home::constants ? constants_start(program) : 0);
}

/// The elements of all its tasks.
inline std::size_t total_size(const Buffer& buffer) {
  return buffer.size * (buffer.tasks > 0 ? buffer.tasks : 1);
}

}  // namespace tanml::gpu::detail
