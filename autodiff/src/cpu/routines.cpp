#include "cpu/routines.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "cpu/contention.hpp"
#include "cpu/pieces.hpp"

namespace tanml::autodiff::detail::cpu {
namespace {

/// `origin` is that of the first instruction.
void note_last_readers(std::span<const Instruction> instructions, std::size_t origin, Routine& routine) {
  std::unordered_map<BufferId, std::size_t> last_readers;
  for (std::size_t index = routine.steps.size(); index-- > 0;) {
    const Instruction& instruction = instructions[routine.origins[index] - origin];
    const auto reader = last_readers.find(instruction.out.buffer);
    if (routine.steps[index].out.scratch && reader != last_readers.end())
      routine.steps[index].last_reader = reader->second;
    for (const Operand& input : instruction.inputs) last_readers.try_emplace(input.buffer, index);
  }
}

std::vector<Instruction> chunk_of(const Stage& stage, std::size_t length) {
  std::vector<Instruction> instructions = stage.instructions;
  for (Instruction& instruction : instructions) instruction.extent[0] = length;
  return instructions;
}

}  // namespace

std::vector<Routine> make_routines(const Program& program, const Assembler& assembler) {
  std::vector<Routine> routines;
  std::size_t origin = 0;
  const std::vector<bool> contended = contended_buffers(program);
  for (const Stage& stage : program.stages) {
    const auto add = [&](std::span<const Instruction> instructions, std::size_t first_tile,
                         std::size_t tiles) {
      Routine& routine = routines.emplace_back(Routine{.first_tile = first_tile,
                                                       .tiles = tiles,
                                                       .first_part = first_tile,
                                                       .parts = stage.tiles,
                                                       .phase = stage.phase});
      for (std::size_t index = 0; index < instructions.size(); ++index) {
        assembler.assemble(instructions[index], stage.chunk, routine.steps);
        routine.origins.resize(routine.steps.size(), origin + index);
        if (contended[instructions[index].out.buffer])
          assembler.evict(instructions[index], stage.chunk, routine.preparations);
        routine.cycles += cycles_of(program, instructions[index]);
      }
      note_last_readers(instructions, origin, routine);
      routine.evictions = routine.preparations.size();
      for (const Instruction& instruction : instructions) {
        if (tiles > 1 && (instruction.kind == Kind::sum_tile || instruction.kind == Kind::stack))
          routine.preparations.push_back(assembler.reserve_rows(instruction));
      }
    };
    const Instruction& first = stage.instructions.front();
    if (stage.domain == Domain::wide) {
      const std::vector<Piece> pieces = pieces_of(program, first);
      for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
        add(pieces[piece], 0, 1);
        std::ranges::fill(routines.back().origins, origin);
        routines.back().first_part = piece;
        routines.back().parts = pieces.size();
      }
    } else if (stage.domain == Domain::chunks) {
      const std::size_t whole = first.extent[0] / stage.chunk;
      if (whole > 0) add(chunk_of(stage, stage.chunk), 0, whole);
      if (whole < stage.tiles) add(chunk_of(stage, first.extent[0] % stage.chunk), whole, 1);
    } else {
      add(stage.instructions, 0, stage.tiles);
    }
    origin += stage.instructions.size();
  }
  return routines;
}

}  // namespace tanml::autodiff::detail::cpu
