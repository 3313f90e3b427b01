#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <numeric>

#include "tanml/autodiff/backend/program.hpp"

namespace tanml::autodiff::backend {
namespace {

std::string describe(const Program& program, const Operand& operand) {
  constexpr std::array homes{"store", "const", "arena", "tmp"};
  const Buffer& buffer = program.buffers[operand.buffer];
  if (buffer.home == Home::constants && buffer.size == 1)
    return fmt::format("{:g}", program.constants[buffer.address]);
  return fmt::format("{}{}{}{}[{}]", homes.at(static_cast<std::size_t>(buffer.home)), operand.buffer,
                     buffer.tasks > 0 ? "'" : "",
                     operand.offset > 0 ? fmt::format("+{}", operand.offset) : "",
                     fmt::join(operand.strides, ","));
}

std::string title(const Instruction& instruction) {
  // clang-format off
  switch (instruction.kind) {
    case Kind::map: return std::string(instruction.is_copy() ? "copy" : name_of(instruction.op));
    case Kind::reduce: return std::string(instruction.inputs.size() == 2 ? "dot" : name_of(instruction.op));
    case Kind::product: break;
    case Kind::finish_distances: return "finish_distances";
    case Kind::cholesky: return "cholesky";
    case Kind::solve_triangular: return "solve_triangular";
    case Kind::gather: return "gather";
    case Kind::scatter: return "scatter";
    case Kind::put: return "put";
    case Kind::stack: return "stack";
    case Kind::unstack: return "unstack";
    case Kind::sum_tile: return "sum_tile";
  }
  // clang-format on
  return fmt::format("product{}{}", instruction.has_addend() ? "+add" : "",
                     instruction.op == Op::identity ? "" : fmt::format("+{}", name_of(instruction.op)));
}

std::string describe(const Program& program, const Instruction& instruction) {
  std::vector<std::string> inputs;
  inputs.reserve(instruction.inputs.size());
  for (const Operand& input : instruction.inputs) inputs.push_back(describe(program, input));
  return fmt::format("{} = {} {} over {}", describe(program, instruction.out), title(instruction),
                     fmt::join(inputs, ", "), fmt::join(instruction.extent, "x"));
}

std::string describe(const Stage& stage) {
  const Instruction& first = stage.instructions.front();
  if (stage.domain == Domain::serial) return "shared";
  if (stage.domain == Domain::chunks)
    return fmt::format("{} shared rows in {} tiles", first.extent[0], stage.tiles);
  if (stage.domain == Domain::tasks)
    return fmt::format("{} tasks in {} tiles", first.tasks.size(), stage.tiles);
  if (stage.domain == Domain::elements && first.tasks.shared())
    return fmt::format("{} shared elements", first.results());
  if (stage.domain == Domain::elements)
    return fmt::format("{} elements of each of {} tasks", first.results(), first.tasks.size());
  return first.tasks.shared() ? "shared, wide" : fmt::format("{} tasks at once", first.tasks.size());
}

double flop(const Instruction& instruction) {
  if (instruction.is_copy() || instruction.kind == Kind::put || instruction.kind == Kind::stack ||
      instruction.kind == Kind::unstack)
    return 0;
  const bool pairs = instruction.kind == Kind::product || instruction.kind == Kind::cholesky ||
                     instruction.kind == Kind::solve_triangular ||
                     (instruction.kind == Kind::reduce && instruction.inputs.size() == 2);
  return static_cast<double>(instruction.work() * std::max<std::size_t>(instruction.tasks.size(), 1)) *
         (pairs ? 2 : 1);
}

}  // namespace

std::string listing(const Program& program, const std::vector<double>& microseconds) {
  std::string text;
  auto time = microseconds.begin();
  for (const Stage& stage : program.stages) {
    text += fmt::format("phase {}: {}", stage.phase, describe(stage));
    if (!microseconds.empty()) {
      const auto count = static_cast<std::ptrdiff_t>(stage.instructions.size());
      text += fmt::format(", {:.2f} us", std::accumulate(time, time + count, 0.0));
    }
    text += '\n';
    for (const Instruction& instruction : stage.instructions) {
      if (!microseconds.empty()) {
        text += fmt::format("{:10.2f} us {:6.1f} GFLOP/s", *time,
                            *time > 0 ? flop(instruction) / *time / 1e3 : 0);
        ++time;
      }
      text += fmt::format("  {}\n", describe(program, instruction));
    }
  }
  return text;
}

PlanSummary summarise(const Program& program, std::size_t workers) {
  PlanSummary summary{.stages = program.stages.size()};
  for (const Stage& stage : program.stages) {
    summary.instructions += stage.instructions.size();
    for (const Instruction& instruction : stage.instructions) summary.flop += flop(instruction);
  }
  summary.working_bytes = (program.arena_size + workers * program.scratch_size + program.constants.size()) *
                          scalar_bytes(program.precision);
  return summary;
}

}  // namespace tanml::autodiff::backend
