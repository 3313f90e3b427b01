#pragma once

#include <span>
#include <string>
#include <vector>

#include "mapping/engine.hpp"
#include "mapping/tuning.hpp"

namespace tanml::gpu::detail {

/// Its parameters are the plan's working memory, twice, and then `arrays`.
struct Kernel {
  std::string name;
  std::size_t blocks = 0;
  std::size_t threads = 0;  ///< In each block.
  std::size_t shared_bytes = 0;
  std::size_t spill_size = 0;  ///< In scalars, for all blocks.
  std::vector<BufferId> arrays{};
};

/// Appends to `source` one kernel in which each of these independent stages has blocks of its own.
Kernel write_kernel(const Program& program, std::span<const Stage* const> stages, const Tuning& tuning,
                    std::string& source);

}  // namespace tanml::gpu::detail
