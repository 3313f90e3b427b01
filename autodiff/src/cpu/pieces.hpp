// Cuts wide instructions into work for threads. How they are cut does not depend on the number of threads.
#pragma once

#include <vector>

#include "cpu/kernels/step.hpp"

namespace tanml::autodiff::detail::cpu {

/// Instructions that one worker runs in order.
using Piece = std::vector<Instruction>;

/// Pieces that write different results. Where it can it cuts between rows, as tiles of tasks do, so that a
/// worker finds in its cache the rows that it wrote.
std::vector<Piece> pieces_of(const Program& program, const Instruction& wide);

/// Whether a wide product is cut between its columns alone.
bool is_broad(const Program& program, const Instruction& product);

/// The operations of a program's symmetric products that its pieces replace by copying.
double mirrored_flop(const Program& program);

/// The part of an instruction in which one of its loops runs over [begin, end).
Instruction part_of(Instruction instruction, std::size_t loop, std::size_t begin, std::size_t end);

/// A rough guess, for one tile.
double cycles_of(const Program& program, const Instruction& instruction);

}  // namespace tanml::autodiff::detail::cpu
