// How an instruction's loops are divided among threads.
#pragma once

#include <cstddef>

#include "mapping/engine.hpp"

namespace tanml::gpu::detail {

constexpr std::size_t warp_size = 32;
/// How far the loop over the terms of a sum is unrolled.
constexpr std::size_t unrolled_terms = 8;

/// The threads that share an instruction. Thread t takes items t, t + threads, and so on.
struct Team {
  std::size_t threads = warp_size;  ///< Whole warps.
  std::size_t multiprocessors = 1;  ///< Those that they run on.
};

struct Division {
  /// The instruction, with its loops ordered so that neighbouring threads write neighbouring elements.
  Instruction instruction;
  /// The leading loops, whose iterations are independent. Any that follow are reduced or run in order.
  Shape parallel{};
  /// Neighbouring threads that share the reduced loop of one result: a power of two, up to a warp.
  std::size_t ways = 1;
  /// What the team has to share out.
  std::size_t items = 1;
  /// A rough estimate, good only for comparing divisions.
  double cycles = 0;
};

Division divide(const Instruction& instruction, const Team& team);

/// Whether its threads must wait for each other as it runs, which only those of one block can do.
bool has_inner_barriers(const Instruction& instruction);

/// Whether, of this operand, item i touches element i and no other.
bool follows_items(const Division& division, const Operand& operand);

}  // namespace tanml::gpu::detail
