#include <algorithm>
#include <utility>

#include "compiler/passes.hpp"

namespace tanml::autodiff::detail {
namespace {

bool reads_any(const Instruction& instruction, const std::vector<bool>& buffers) {
  return std::ranges::any_of(instruction.inputs, [&](const Operand& input) { return buffers[input.buffer]; });
}

/// The buffers that may differ from one replay to the next, or none if no replay reads what another wrote.
std::vector<bool> varying_buffers(const Draft& draft) {
  std::vector<bool> varies(draft.program.buffers.size());
  std::vector<bool> written(varies.size());
  bool feeds_back = false;
  for (const Instruction& instruction : draft.code)
    varies[instruction.out.buffer] = !draft.is_temporary(instruction.out);
  for (const Instruction& instruction : draft.code) {
    for (const Operand& input : instruction.inputs)
      feeds_back |= varies[input.buffer] && !written[input.buffer];
    written[instruction.out.buffer] = true;
  }
  if (!feeds_back) return {};
  // One part of a buffer may be read before another is written, so one pass is not always enough.
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Instruction& instruction : draft.code) {
      if (varies[instruction.out.buffer] || !reads_any(instruction, varies)) continue;
      varies[instruction.out.buffer] = grew = true;
    }
  }
  return varies;
}

/// Whether keeping the result is quicker than making it again, and takes no more memory than its inputs.
/// Arithmetic on each element is as quick to repeat as to fetch. A task's value would also leave the scratch,
/// which only a long product repays.
bool pays_to_keep(const Draft& draft, const Instruction& instruction) {
  constexpr std::size_t long_product = 16;
  const auto numbers = [&](const Operand& operand) {
    const Buffer& buffer = draft.buffer_of(operand);
    return buffer.size * std::max<std::size_t>(buffer.tasks, 1);
  };
  std::size_t read = 0;
  for (const Operand& input : instruction.inputs) read += numbers(input);
  if (instruction.kind == Kind::map || numbers(instruction.out) > read) return false;
  return draft.buffer_of(instruction.out).tasks == 0 ||
         (instruction.kind == Kind::product && instruction.extent[2] >= long_product);
}

/// The buffers to keep between replays: those that pay, and follow enough work to repay a prologue's call.
std::vector<bool> worth_keeping(const Draft& draft, const std::vector<bool>& varies) {
  const auto least_work = static_cast<double>(4 * draft.program.target.large_work);
  std::vector<bool> worth(varies.size());
  std::vector<double> work(varies.size());
  for (const Instruction& instruction : draft.code) {
    const BufferId out = instruction.out.buffer;
    if (varies[out]) continue;
    double upstream = 0;
    for (const Operand& input : instruction.inputs) upstream = std::max(upstream, work[input.buffer]);
    const std::size_t own = instruction.work() * std::max<std::size_t>(instruction.tasks.size(), 1);
    work[out] = upstream + static_cast<double>(own);
    worth[out] = work[out] > least_work && pays_to_keep(draft, instruction);
  }
  return worth;
}

}  // namespace

std::optional<Draft> hoist_invariants(Draft& draft, const Backend& backend) {
  const std::vector<bool> varies = varying_buffers(draft);
  if (varies.empty()) return std::nullopt;
  std::vector<bool> worth = worth_keeping(draft, varies);
  if (std::ranges::find(worth, true) == worth.end()) return std::nullopt;

  Draft prologue;
  std::ranges::copy_if(draft.code, std::back_inserter(prologue.code),
                       [&](const Instruction& instruction) { return !varies[instruction.out.buffer]; });
  std::erase_if(draft.code, [&](const Instruction& instruction) { return worth[instruction.out.buffer]; });
  remove_dead_code(draft);
  Program& program = draft.program;
  for (const Instruction& instruction : draft.code) {
    for (const Operand& input : instruction.inputs) {
      Buffer& buffer = program.buffers[input.buffer];
      if (!worth[input.buffer] || buffer.home == Home::store) continue;
      buffer.home = Home::store;
      buffer.address = program.arrays.size();
      program.arrays.push_back(
          backend.allocate({.shape = {buffer.size}, .tasks = buffer.tasks, .precision = program.precision}));
    }
  }
  prologue.program = program;
  remove_dead_code(prologue);
  return prologue;
}

}  // namespace tanml::autodiff::detail
