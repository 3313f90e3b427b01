#include "codegen/interpreted.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <stdexcept>

#include "codegen/scalars.hpp"
#include "device/sources.hpp"

namespace tanml::gpu::detail {
namespace {

using steps::Routine;

constexpr std::size_t table_alignment = alignof(steps::Step);

template <class Visit>
void for_each_pass(const Code& code, const Visit& visit) {
  for (const Phase& phase : code.phases) {
    if (!phase.launch) continue;
    for (const Strand& strand : phase.launch->strands) std::ranges::for_each(strand.passes, visit);
  }
}

Routine routine_of(const Instruction& instruction) {
  const Op op = instruction.op;
  // clang-format off
  switch (instruction.kind) {
    // A tile is one task, so its sum is a copy.
    case Kind::sum_tile:
    case Kind::stack:
    case Kind::unstack:
    case Kind::map: return Routine::map;
    case Kind::reduce:
      if (instruction.inputs.size() == 1) return op == Op::sum ? Routine::sum : op == Op::max ? Routine::max : Routine::min;
      [[fallthrough]];
    case Kind::product: return Routine::product;
    case Kind::finish_distances: return Routine::distances;
    case Kind::cholesky: return Routine::cholesky;
    case Kind::solve_triangular: return Routine::solve;
    case Kind::gather: return Routine::gather;
    case Kind::scatter: return Routine::scatter;
    case Kind::put: return Routine::put;
  }
  // clang-format on
  throw std::logic_error("unknown kind of instruction");
}

int as_int(std::size_t number) { return static_cast<int>(number); }

class TableWriter {
 public:
  TableWriter(const Program& program, const Addresses& addresses, std::byte* start)
      : program_(program), addresses_(addresses), start_(start), scalar_(scalar_bytes(program.precision)) {}

  Tables write(std::span<const Phase> phases) {
    for (const Phase& phase : phases)
      tables_.arguments.push_back(phase.launch ? write_launch(*phase.launch) : std::vector<std::byte*>());
    return std::move(tables_);
  }

 private:
  /// Returns where they will be on the GPU.
  template <class Entry>
  Entry* append(const std::vector<Entry>& entries) {
    const std::size_t place = round_up(tables_.bytes.size(), table_alignment);
    const auto bytes = std::as_bytes(std::span(entries));
    tables_.bytes.resize(place);
    tables_.bytes.insert(tables_.bytes.end(), bytes.begin(), bytes.end());
    return reinterpret_cast<Entry*>(start_ + place);
  }

  std::vector<std::byte*> write_launch(const Launch& launch) {
    std::vector<int> ends;
    std::vector<steps::Strand> strands;
    for (const Strand& strand : launch.strands) {
      std::vector<steps::Step> all;
      for (const Pass& pass : strand.passes) {
        for (const Instruction& instruction : pass.code) all.push_back(step_of(instruction, pass, strand));
      }
      const steps::Step* first = append(all);
      ends.push_back(as_int(strand.end_block));
      strands.push_back({.first_step = first,
                         .end_step = first + all.size(),
                         .spill = reinterpret_cast<std::uintptr_t>(addresses_.working_memory) +
                                  strand.spill_start * scalar_,
                         .spill_bytes = static_cast<long long>(strand.scratch.spill_size * scalar_),
                         .shared_bytes = as_int(strand.scratch.shared_size * scalar_),
                         .first_block = as_int(strand.first_block),
                         .team = as_int(strand.team),
                         .teams = as_int(strand.teams),
                         .tiles = static_cast<long long>(strand.tiles)});
    }
    return {reinterpret_cast<std::byte*>(append(ends)), reinterpret_cast<std::byte*>(append(strands))};
  }

  steps::Place place_of(const Instruction& instruction, const Operand& operand, const Strand& strand) const {
    const auto [memory, start, task_step] = strand.scratch.find(program_, instruction, operand);
    const Buffer& buffer = program_.buffers[operand.buffer];
    const std::byte* base =
        buffer.home == Home::store ? addresses_.of_array(buffer) : addresses_.working_memory;
    return {
        .start = (memory == Memory::global ? reinterpret_cast<std::uintptr_t>(base) : 0) + start * scalar_,
        .task_step = task_step * scalar_,
        .memory = memory,
        .outer_step = as_int(operand.strides.front()),
        .term_step = as_int(operand.strides.back())};
  }

  steps::Step step_of(const Instruction& instruction, const Pass& pass, const Strand& strand) {
    const std::size_t loops = instruction.result_loops();
    const bool is_product = instruction.kind == Kind::product;
    steps::Step step{.routine = routine_of(instruction),
                     .waits = pass.waits && &instruction == pass.code.data() ? 1 : 0,
                     .parts = as_int(pass.parts),
                     .way_bits = std::countr_zero(pass.ways),
                     .results = as_int(loops > 0 ? instruction.results() : instruction.extent[0]),
                     .terms = as_int(instruction.extent.back()),
                     .op = static_cast<int>(instruction.op),
                     .argument = instruction.argument,
                     .has_addend = is_product && instruction.has_addend() ? 1 : 0};
    if (is_product && instruction.op != Op::identity)
      step.activation = instruction.op == Op::gate ? steps::Activation::gate : steps::Activation::relu;
    std::vector<steps::Loop> inner(std::max<std::size_t>(loops, 1) - 1);
    for (std::size_t index = 0; index < steps::most_operands; ++index) {
      const Operand& operand =
          index == 0 ? instruction.out : instruction.inputs[std::min(index, instruction.inputs.size()) - 1];
      step.places[index] = place_of(instruction, operand, strand);
      for (std::size_t loop = 1; loop < loops; ++loop) {
        inner[loops - 1 - loop].length = static_cast<unsigned>(instruction.extent[loop]);
        inner[loops - 1 - loop].steps[index] = as_int(operand.strides[loop]);
      }
    }
    step.inner_loops = as_int(inner.size());
    step.loops = append(inner);
    return step;
  }

  const Program& program_;
  const Addresses& addresses_;
  std::byte* start_;
  std::size_t scalar_;
  Tables tables_;
};

}  // namespace

std::string interpreter_source(Precision precision) {
  std::string cases;
  for (std::size_t op = 0; op < elementwise_op_count; ++op)
    cases += fmt::format("    case {}: return op_{}(a, b, c, seed);\n", op, op_rows[op].name);
  return fmt::format(R"({}{}
static __device__ __forceinline__ T apply(int op, T a, T b, T c, unsigned long long seed) {{
  switch (op) {{
{}  }}
  return not_a_number();
}}
{})",
                     prelude(precision, false), steps_text, cases, interpreter_text);
}

bool can_interpret(const Code& code) {
  constexpr std::size_t most = std::size_t{1} << 30;
  std::size_t largest = 0;
  for_each_pass(code, [&](const Pass& pass) {
    for (const Instruction& instruction : pass.code) {
      largest = std::max({largest, pass.parts, instruction.extent.back(),
                          code.program.buffers[instruction.out.buffer].size});
      for (const Operand& input : instruction.inputs)
        largest = std::max(largest, code.program.buffers[input.buffer].size);
    }
  });
  return largest <= most;
}

std::size_t table_bytes(const Code& code) {
  std::size_t bytes = 0;
  // As if each instruction were a phase of its own, with padding before each of its four tables.
  constexpr std::size_t fixed =
      sizeof(steps::Step) + sizeof(steps::Strand) + sizeof(int) + 4 * table_alignment;
  for_each_pass(code, [&](const Pass& pass) {
    for (const Instruction& instruction : pass.code)
      bytes += fixed + instruction.result_loops() * sizeof(steps::Loop);
  });
  return bytes;
}

Tables write_tables(const Code& code, const Addresses& addresses, std::byte* start) {
  return TableWriter(code.program, addresses, start).write(code.phases);
}

}  // namespace tanml::gpu::detail
