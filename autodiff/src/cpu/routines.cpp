#include "cpu/routines.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <unordered_map>

#include "cpu/contention.hpp"

namespace tanml::autodiff::detail::cpu {
namespace {

double cycles_of(const Program& program, const Instruction& instruction) {
  constexpr double call = 20;
  const bool vectorised =
      instruction.kind == Kind::map || instruction.kind == Kind::reduce || instruction.kind == Kind::product;
  const double lines =
      static_cast<double>(instruction.work()) /
      (instruction.tasks.shared() && vectorised ? static_cast<double>(program.target.lanes) : 1);
  return call + lines * (instruction.kind == Kind::product ? 0.6 : vectorised ? 1.5 : 3);
}

/// Cuts each of some instructions along a loop, into at most so many pieces of whole granules.
std::vector<Instruction> cut(const std::vector<Instruction>& wholes, std::size_t loop, std::size_t granule,
                             std::size_t pieces) {
  const std::size_t length = wholes.front().extent[loop];
  const std::size_t granules = divide_up(length, granule);
  pieces = std::min(pieces, granules);
  std::vector<Instruction> parts;
  for (const Instruction& whole : wholes) {
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      parts.push_back(part_of(whole, loop, granules * piece / pieces * granule,
                              std::min(length, granules * (piece + 1) / pieces * granule)));
    }
  }
  return parts;
}

/// Cuts a wide instruction into pieces that write different results. Where it can it cuts between rows, as
/// tiles of tasks do, so that a worker finds in its cache the rows that it wrote.
std::vector<Instruction> divide(const Program& program, const Instruction& instruction) {
  constexpr std::size_t most_pieces = 64;
  if (instruction.kind == Kind::cholesky || instruction.kind == Kind::solve_triangular ||
      instruction.kind == Kind::scatter) {
    return {instruction};
  }
  const bool product = instruction.kind == Kind::product;
  const auto affordable =
      static_cast<std::size_t>(cycles_of(program, instruction) / (product ? 25'000 : 4000));
  const std::size_t pieces = std::clamp<std::size_t>(std::bit_floor(affordable), 2, most_pieces);
  const std::size_t line = instruction.tasks.shared() ? program.target.lanes : 1;
  if (!product) return cut({instruction}, 0, instruction.out.strides[0] == 1 ? line : 1, pieces);

  // A piece should have enough rows to repay fetching the second factor, and keep whole register blocks.
  const std::size_t rows = instruction.extent[0];
  const std::size_t columns = largest_block.lines * line;
  const std::size_t by_rows =
      is_broad(program, instruction) ? 1 : std::clamp<std::size_t>(std::bit_floor(rows / 64), 2, pieces);
  return cut(cut({instruction}, 0, rows >= 48 ? 6 : 1, by_rows), 1, columns, pieces / by_rows);
}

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
      const std::vector<Instruction> pieces =
          divide(program, first.tasks.shared() ? first : fold_tiles(program, first));
      for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
        add({&pieces[piece], 1}, 0, 1);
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
