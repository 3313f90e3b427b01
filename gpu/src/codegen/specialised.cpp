#include "codegen/specialised.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/passes.hpp"
#include "codegen/scalars.hpp"
#include "mapping/layout.hpp"

namespace tanml::gpu::detail {
namespace {

/// The longest array or loop.
std::size_t largest_index(const Code& code) {
  std::size_t largest = code.working_size;
  for (const Stage& stage : code.program.stages) {
    for (const Instruction& instruction : stage.instructions)
      largest = std::max({largest, instruction.extent.back(), instruction.tasks.size()});
  }
  for (const Buffer& buffer : code.program.buffers) {
    if (buffer.home == Home::store) largest = std::max(largest, total_size(buffer));
  }
  return largest;
}

std::vector<std::size_t> count_readers(const Program& program) {
  std::vector<std::size_t> readers(program.buffers.size());
  for (const Stage& stage : program.stages) {
    for (const Instruction& instruction : stage.instructions) {
      for (const Operand& input : instruction.inputs) ++readers[input.buffer];
    }
  }
  return readers;
}

/// What the kernel never writes is `restrict`, so that its loads can start early, even before a barrier.
/// What it writes must not be, because other threads read that.
std::string parameters(const Usage& usage) {
  std::string list = "T* memory, const T* __restrict__ settled";
  for (const BufferId array : usage.arrays)
    list += (usage.changed.contains(array) ? ", T* " : ", const T* __restrict__ ") + array_name(array);
  return list;
}

std::string strand_source(const Scope& scope, std::size_t threads) {
  const Strand& strand = scope.strand;
  // From the thread's number in its block alone, the compiler can tell how small `thread` is.
  const std::string position =
      fmt::format("((blockIdx.x - {}) * {} + threadIdx.x)", strand.first_block, threads);
  std::string text =
      strand.team == threads
          ? fmt::format("const Index slot = blockIdx.x - {};\nconst Index thread = threadIdx.x;\n",
                        strand.first_block)
          : fmt::format(
                "const Index slot = {0} / {1};\nconst Index thread = {0} % {1};\nif (slot >= {2}) return;\n",
                position, strand.team, strand.teams);
  if (strand.scratch.shared_size > 0) {
    text += strand.team == threads ? "T* const scratch = shared;\n"
                                   : fmt::format("T* const scratch = shared + threadIdx.x / {} * {};\n",
                                                 strand.team, strand.scratch.shared_size);
  }
  if (strand.scratch.spill_size > 0)
    text += fmt::format("T* const spill = memory + {} + slot * {};\n", strand.spill_start,
                        strand.scratch.spill_size);
  std::string body;
  for (const Pass& pass : strand.passes) body += pass_source(pass, scope);
  if (strand.teams == strand.tiles) return text + "const Index task = slot;\n" + body;
  return fmt::format(
      "{}#pragma unroll 1\nfor (Index task = slot; task < {}; task += {}) {{\n{}wait_for_team({});\n}}\n",
      text, strand.tiles, strand.teams, body, strand.team);
}

std::string kernel_source(const Program& program, const std::vector<std::size_t>& readers,
                          const Phase& phase) {
  const Launch& launch = *phase.launch;
  std::string body;
  for (const Strand& strand : launch.strands) {
    body += fmt::format("{}if (blockIdx.x < {}) {{\n{}}}\n", body.empty() ? "" : "else ", strand.end_block,
                        strand_source({program, readers, launch.usage, strand}, launch.threads));
  }
  return fmt::format("\nextern \"C\" __global__ void __launch_bounds__({}, {}) {}({}) {{\n{}}}\n",
                     launch.threads, launch.resident_blocks, kernel_name(phase), parameters(launch.usage),
                     body);
}

}  // namespace

bool can_specialise(const Code& code, const Tuning& tuning) {
  // A kernel's parameters have room for 32,764 bytes.
  constexpr std::size_t most_arrays = 4000;
  return summarise(code.program, 0).instructions <= tuning.most_specialised &&
         code.program.arrays.size() <= most_arrays;
}

std::vector<Unit> specialise(const Code& code, const Tuning& tuning) {
  // Units are compiled side by side, but each start of the compiler costs about as much as a kernel of this
  // many bytes.
  constexpr std::size_t least_source = 6000;
  const std::string start = prelude(code.program.precision, largest_index(code) > tuning.narrow_index);
  const std::vector<std::size_t> readers = count_readers(code.program);
  std::vector<Unit> units;
  for (std::size_t index = 0; index < code.phases.size(); ++index) {
    if (!code.phases[index].launch) continue;
    if (units.empty() || units.back().source.size() > start.size() + least_source) units.push_back({start});
    units.back().source += kernel_source(code.program, readers, code.phases[index]);
    units.back().phases.push_back(index);
  }
  return units;
}

std::string kernel_name(const Phase& phase) { return fmt::format("phase_{}", phase.number); }

}  // namespace tanml::gpu::detail
