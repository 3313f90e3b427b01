#pragma once

#include <vector>

#include "cpu/threads/team.hpp"

namespace tanml::autodiff::detail::cpu {

/// Steps that run on each of a range of tiles.
struct Routine {
  std::vector<Step> steps{};
  /// For each step, the index of its instruction in the whole program.
  std::vector<std::size_t> origins{};
  /// Where threads share the work, these ready the caches for the steps. They change no number.
  std::vector<Step> preparations{};
  std::size_t evictions = 0;  ///< The first so many of them, which do not always pay: see contention.hpp.
  std::size_t first_tile = 0;
  std::size_t tiles = 1;
  /// Its place among the parts of its stage, which are tiles or the pieces of a wide instruction.
  std::size_t first_part = 0;
  std::size_t parts = 1;
  std::size_t phase = 0;
  double cycles = 0;  ///< A rough guess, for one tile.
};

struct WorkPlan {
  std::vector<Phase> phases{};
  double cycles_saved = 0;  ///< By using the threads, in one replay.
};

/// Deals the routines' tiles out to the workers, in each phase where that saves more than `sharing_cycles`.
/// The routines must outlive the result.
WorkPlan share_out(const std::vector<Routine>& routines, std::size_t workers, double sharing_cycles,
                   bool evicts);

}  // namespace tanml::autodiff::detail::cpu
