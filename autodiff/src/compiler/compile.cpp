#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <utility>

#include "compiler/passes.hpp"

namespace tanml::autodiff::detail {

bool keeps_to_rows(const Program& program, const Instruction& instruction, const Operand& operand) {
  std::size_t last = operand.offset;
  for (std::size_t loop = 1; loop < instruction.extent.size(); ++loop)
    last += (instruction.extent[loop] - 1) * operand.strides[loop];
  const std::size_t row = operand.strides[0];
  return last < row && row * instruction.extent[0] == program.buffers[operand.buffer].size;
}

void remove_dead_code(Draft& draft) {
  std::vector<bool> read(draft.program.buffers.size());
  std::vector<Instruction> kept;
  for (auto instruction = draft.code.rbegin(); instruction != draft.code.rend(); ++instruction) {
    if (draft.is_temporary(instruction->out) && !read[instruction->out.buffer]) continue;
    for (const Operand& input : instruction->inputs) read[input.buffer] = true;
    kept.push_back(std::move(*instruction));
  }
  std::reverse(kept.begin(), kept.end());
  draft.code = std::move(kept);
}

Draft draft_program(const Computation& computation, Precision precision, const Target& target) {
  Draft draft = lower(computation, precision, target);
  remove_dead_code(draft);
  fuse(draft);
  remove_dead_code(draft);
  arrange_loops(draft);
  forward_copies(draft);
  return draft;
}

Program finish_program(Draft draft, const AdaptDraft& adapt) {
  if (adapt) {
    adapt(draft);
    remove_dead_code(draft);
  }
  Program program = schedule(std::move(draft));
  place_buffers(program);
  return program;
}

}  // namespace tanml::autodiff::detail

namespace tanml::autodiff::backend {

std::vector<Operand*> Instruction::operands() {
  std::vector<Operand*> all{&out};
  for (Operand& input : inputs) all.push_back(&input);
  return all;
}

void Instruction::erase_loop(std::size_t loop) {
  const auto position = static_cast<std::ptrdiff_t>(loop);
  extent.erase(extent.begin() + position);
  out.strides.erase(out.strides.begin() + position);
  for (Operand& input : inputs) input.strides.erase(input.strides.begin() + position);
}

void Instruction::swap_loops(std::size_t first, std::size_t second) {
  std::swap(extent[first], extent[second]);
  for (Operand* operand : operands()) std::swap(operand->strides[first], operand->strides[second]);
}

std::size_t Instruction::result_loops() const {
  if (kind == Kind::cholesky || kind == Kind::solve_triangular || kind == Kind::scatter) return 0;
  const bool sums = kind == Kind::reduce || kind == Kind::product || kind == Kind::finish_distances;
  return extent.size() - (sums ? 1 : 0);
}

std::size_t Instruction::results() const {
  const auto loops = std::span(extent).first(result_loops());
  return std::accumulate(loops.begin(), loops.end(), std::size_t{1}, std::multiplies<>());
}

bool Instruction::goes_by_element(const Operand& operand) const {
  const auto loops = std::span(extent).first(result_loops());
  if (loops.empty() || !is_contiguous({loops.begin(), loops.end()}, operand.strides)) return false;
  if (kind == Kind::map) return true;
  if (kind == Kind::put || kind == Kind::stack || kind == Kind::sum_tile) return &operand == inputs.data();
  if (&operand == &out) return true;
  const auto input = &operand - inputs.data();
  return kind == Kind::product ? input >= 2 : kind == Kind::finish_distances && input < 2;
}

std::size_t Instruction::work() const {
  const std::size_t loops =
      std::accumulate(extent.begin(), extent.end(), std::size_t{1}, std::multiplies<>());
  if (kind == Kind::cholesky) return divide_up(loops * extent[0], 6);
  if (kind == Kind::solve_triangular) return divide_up(loops * extent[0], 2);
  // Only the few entries that cancel take the last loop.
  return kind == Kind::finish_distances ? extent[0] * (extent[1] + extent[2]) : loops;
}

bool Instruction::multiplies_long_rows() const {
  // From here on, adding up each result's lanes costs less than transposing a factor, however many the rows.
  constexpr std::size_t always_long = 768;
  return kind == Kind::product && op == Op::identity && tasks.shared() && inputs[0].strides[2] == 1 &&
         inputs[1].strides[2] == 1 && inputs[1].strides[1] > 1 &&
         extent[2] >= std::min<std::size_t>(16 * std::max(extent[0], extent[1]), always_long);
}

bool is_contiguous(const Shape& extent, const Strides& strides) {
  std::size_t step = 1;
  for (std::size_t loop = extent.size(); loop-- > 0;) {
    if (extent[loop] > 1 && strides[loop] != step) return false;
    step *= extent[loop];
  }
  return true;
}

BufferId Draft::add_buffer(const Buffer& buffer) {
  program.buffers.push_back(buffer);
  return static_cast<BufferId>(program.buffers.size() - 1);
}

void merge_loops(Instruction& instruction, std::size_t loops) {
  const std::vector<Operand*> operands = instruction.operands();
  Shape& extent = instruction.extent;
  for (std::size_t loop = loops; loop-- > 0;) {
    const auto continues = [&](const Operand* operand) {
      return operand->strides[loop] == operand->strides[loop + 1] * extent[loop + 1];
    };
    if (extent[loop] != 1) {
      if (loop + 1 == loops || !std::all_of(operands.begin(), operands.end(), continues)) continue;
      extent[loop + 1] *= extent[loop];
    }
    instruction.erase_loop(loop);
    --loops;
  }
  if (loops > 0) return;
  extent.insert(extent.begin(), 1);
  for (Operand* operand : operands) operand->strides.insert(operand->strides.begin(), 0);
}

Program compile_program(const Computation& computation, Precision precision, const Target& target,
                        const AdaptDraft& adapt) {
  return detail::finish_program(detail::draft_program(computation, precision, target), adapt);
}

}  // namespace tanml::autodiff::backend
