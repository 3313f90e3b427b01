// Where a strand's operands are.
#pragma once

#include <set>
#include <span>

#include "device/steps.hpp"
#include "mapping/engine.hpp"

namespace tanml::gpu::detail {

using steps::Memory;

/// The buffers that the stages of one kernel use.
struct Usage {
  Usage(const Program& program, std::span<const Stage* const> stages);

  std::set<BufferId> arrays;   ///< Those in the store.
  std::set<BufferId> changed;  ///< Those, in the store or the arena, whose memory the kernel writes.
};

/// An operand's first element for a task is `start` + task · `task_step` scalars into a team's shared memory
/// or spill, into its array of the store, or else into the plan's working memory.
struct Location {
  Memory memory = Memory::global;
  std::size_t start = 0;
  std::size_t task_step = 0;
};

/// A team's temporaries lie in shared memory, but those that end past a limit spill to global memory.
struct Scratch {
  Scratch() = default;
  Scratch(const Program& program, std::span<const Instruction> code, std::size_t limit);

  Location find(const Program& program, const Instruction& instruction, const Operand& operand) const;

  // All in scalars.
  std::size_t shared_limit = 0;
  std::size_t shared_size = 0;
  std::size_t spill_size = 0;
};

}  // namespace tanml::gpu::detail
