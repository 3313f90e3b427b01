// The compiler's passes, in the order that they run.
#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "tanml/autodiff/backend/program.hpp"
#include "tape/computation.hpp"

namespace tanml::autodiff::detail {

/// Turns nodes into instructions. Rearrangements become strides and repeated work is done once.
/// Each temporary is written once, and the store only by copies at the very end.
Draft lower(const Computation& computation, Precision precision, const Target& target);

void remove_dead_code(Draft& draft);

/// Merges an instruction into the only one that reads its result, where a compound instruction exists.
void fuse(Draft& draft);

/// Merges loops that run as one, and copies shared operands that vector loads could not read.
void arrange_loops(Draft& draft);

/// Has results written straight to where they were to be copied: into a concatenation or the store.
void forward_copies(Draft& draft);

/// The passes so far.
Draft draft_program(const Computation& computation, Precision precision, const Target& target);

/// Where one replay feeds the next, takes out the dear work that depends on no assigned array. The result, if
/// there is any, leaves its values in new arrays of the back end, and must run before the rest.
std::optional<Draft> hoist_invariants(Draft& draft, const Backend& backend);

/// Instructions with equal keys can share a stage.
struct StageKey {
  Domain domain = Domain::serial;
  /// The task axis, the length that is chunked, or a wide instruction's own index.
  std::size_t which = 0;
  std::size_t chunk = 0;
  std::size_t results = 0;  ///< In a stage of elements.

  static StageKey of_elements(const Instruction& instruction) {
    return {
        .domain = Domain::elements, .which = Access::id(instruction.tasks), .results = instruction.results()};
  }

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the comparison with 0 for a pointer.
  auto operator<=>(const StageKey&) const = default;
};

/// The key of each instruction. A flat map that is to be chunked by rows gets a loop over them.
std::vector<StageKey> choose_stage_keys(Draft& draft);

/// Cuts the code into stages, in as few phases as its dependencies allow.
Program schedule(Draft draft);

/// Gives each temporary a home and an address, reusing the memory of those that are dead.
void place_buffers(Program& program);

/// The back end's own passes, and the last two.
Program finish_program(Draft draft, const AdaptDraft& adapt);

/// Whether each turn of the first loop touches only its own row of the operand's buffer.
bool keeps_to_rows(const Program& program, const Instruction& instruction, const Operand& operand);

}  // namespace tanml::autodiff::detail
