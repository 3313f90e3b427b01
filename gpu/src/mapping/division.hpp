// How an instruction's loops are divided among threads.
#pragma once

#include <cstddef>
#include <vector>

#include "mapping/engine.hpp"

namespace tanml::gpu::detail {

constexpr std::size_t warp_size = 32;
/// How far the loop over the terms of a sum is unrolled.
constexpr std::size_t unrolled_terms = 16;

/// The threads that share a tile.
struct Team {
  std::size_t threads = warp_size;  ///< A power of two below a warp, or whole warps.
  double multiprocessors = 1;       ///< How many it has to itself: a fraction if other teams run beside it.
};

/// Orders the loops over results so that neighbouring threads write neighbouring elements.
void sort_loops(Instruction& instruction);

/// Whether its threads must wait for each other as it runs, which only those of one block can do.
bool has_inner_barriers(const Instruction& instruction);

/// The ways to divide one instruction. Each result has some *ways*: neighbouring threads that share its sum,
/// a power of two up to a warp. That keeps more threads busy when results are few, and lets a warp read along
/// the summed loop.
class Division {
 public:
  Division(const Program& program, const Instruction& instruction);

  /// What there is to share out with one way.
  std::size_t items() const { return items_; }
  /// A rough estimate, good only for comparing divisions.
  double cycles(const Team& team, std::size_t ways) const;
  std::size_t best_ways(const Team& team) const;

 private:
  std::size_t items_ = 1;
  std::size_t steps_ = 1;  // That each item takes in turn, unless it is a sum.
  std::size_t terms_ = 0;
  bool reads_far_ = false;
  std::vector<std::size_t> lines_;  // For 1, 2, 4 … ways, the lines that a warp reads for each term.
};

}  // namespace tanml::gpu::detail
