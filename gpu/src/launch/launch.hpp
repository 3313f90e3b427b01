// How the threads of one kernel divide a phase's stages. The interpreter and a specialised kernel follow it
// alike.
#pragma once

#include <span>
#include <vector>

#include "launch/places.hpp"
#include "mapping/tuning.hpp"

namespace tanml::gpu::detail {

/// One instruction on whole matrices, or several that one loop over their results can do. Thread t of a team
/// takes the *parts* t, t + team, and so on, and part p belongs to result p / ways.
struct Pass {
  bool waits = false;  ///< Whether a barrier comes first.
  std::size_t ways = 1;
  /// Where threads exchange numbers, the loop goes on until all those of a warp can leave it together.
  std::size_t parts = 1;
  std::vector<Instruction> code{};
};

/// A part of a stage with blocks of its own. Their threads, in order, make up teams, and team t takes the
/// tiles t, t + teams, and so on. A team that spans several blocks has one tile, no barriers and no scratch.
struct Strand {
  std::size_t tiles = 1;
  std::size_t team = 1;  ///< Its threads.
  std::size_t teams = 1;
  std::size_t first_block = 0;
  std::size_t end_block = 0;
  Scratch scratch{};
  std::size_t spill_start = 0;  ///< Of the first team, in scalars of the plan's working memory.
  std::vector<Pass> passes{};
};

struct Launch {
  Usage usage;
  std::size_t threads = 0;  ///< In each block.
  std::size_t blocks = 0;
  /// How many should fit on a multiprocessor at once.
  std::size_t resident_blocks = 1;
  std::size_t shared_bytes = 0;
  std::size_t spill_size = 0;  ///< In scalars, for all teams.
  std::vector<Strand> strands{};
};

/// The stages are independent of each other.
Launch plan_launch(const Program& program, std::span<const Stage* const> stages, const Tuning& tuning);

}  // namespace tanml::gpu::detail
