#include <algorithm>
#include <utility>

#include "compiler/passes.hpp"

namespace tanml::autodiff::detail {
namespace {

/// out = AB is also outᵀ = BᵀAᵀ.
void transpose_product(Instruction& product) {
  std::swap(product.inputs[0], product.inputs[1]);
  product.swap_loops(0, 1);
}

/// A shared factor always comes first. Between two small per-task factors, so does the longer side, since the
/// loop over rows is the cheaper.
bool is_better_transposed(const Draft& draft, const Instruction& product) {
  constexpr std::size_t small = 64;
  if (draft.buffer_of(product.inputs[1]).tasks == 0) return true;
  return draft.buffer_of(product.inputs[0]).tasks > 0 && product.extent[0] < product.extent[1] &&
         product.extent[1] <= small;
}

bool steps_by_one(const Instruction& instruction, std::size_t loop) {
  return std::all_of(instruction.inputs.begin(), instruction.inputs.end(),
                     [&](const Operand& input) { return input.strides[loop] <= 1; });
}

/// The distance between rows that start on lines. An odd number of lines spreads a column over the cache.
std::size_t spaced_row(std::size_t length, std::size_t lanes) {
  return length < 2 * lanes ? length : (divide_up(length, lanes) | 1) * lanes;
}

/// Replaces an input by a copy in which `loop` is the innermost, and appends the copying to the draft.
void repack(Draft& draft, Operand& input, const Shape& extent, std::size_t loop) {
  std::vector<std::size_t> order;
  for (std::size_t other = 0; other < extent.size(); ++other) {
    if (other != loop && input.strides[other] != 0) order.push_back(other);
  }
  order.push_back(loop);
  Instruction copy;
  copy.inputs.push_back({.buffer = input.buffer, .offset = input.offset});
  for (const std::size_t from : order) {
    copy.extent.push_back(extent[from]);
    copy.inputs[0].strides.push_back(input.strides[from]);
  }
  const bool transposes = order.size() == 2 && input.strides[order[0]] == 1;
  Shape room = copy.extent;
  if (transposes) room.back() = spaced_row(room.back(), draft.program.target.lanes);
  copy.out = {.buffer = draft.add_buffer({.size = element_count(room)}), .strides = row_major(room)};
  input.buffer = copy.out.buffer;
  input.offset = 0;
  for (std::size_t i = 0; i < order.size(); ++i) input.strides[order[i]] = copy.out.strides[i];
  // It is then divided by the rows of its source, and each worker transposes those that it made.
  if (transposes) copy.swap_loops(0, 1);
  merge_loops(copy, copy.extent.size());
  draft.code.push_back(std::move(copy));
}

/// Shared instructions are vectorised along one loop, through which each input must step by 1 or 0.
/// Copies alone may have any strides.
void make_vectorisable(Draft& draft, Instruction& instruction) {
  if (instruction.multiplies_long_rows()) return;
  const std::size_t last = instruction.extent.size() - 1;
  std::size_t loop = last;
  if (instruction.kind == Kind::product) {
    loop = 1;
    Operand& columns = instruction.inputs[1];
    if (columns.strides[loop] == 0) repack(draft, columns, instruction.extent, loop);
  } else if (instruction.kind == Kind::reduce) {
    if (instruction.extent[last - 1] > 1 && steps_by_one(instruction, last - 1)) return;
    // One result is as quick in one lane, but a long sum would lose more to rounding there.
    constexpr std::size_t most_in_one_lane = 256;
    if (instruction.extent[last - 1] == 1 && instruction.extent[last] <= most_in_one_lane) return;
  } else if (instruction.kind != Kind::map || instruction.is_copy()) {
    return;
  }
  for (Operand& input : instruction.inputs) {
    if (input.strides[loop] > 1) repack(draft, input, instruction.extent, loop);
  }
}

}  // namespace

void arrange_loops(Draft& draft) {
  for (Instruction& instruction : std::exchange(draft.code, {})) {
    if (instruction.kind == Kind::map) merge_loops(instruction, instruction.extent.size());
    if (instruction.kind == Kind::reduce) merge_loops(instruction, instruction.extent.size() - 1);
    if (instruction.tasks.shared()) {
      if (draft.program.target.lanes > 1) make_vectorisable(draft, instruction);
    } else if (instruction.kind == Kind::product && is_better_transposed(draft, instruction)) {
      transpose_product(instruction);
    }
    draft.code.push_back(std::move(instruction));
  }
}

}  // namespace tanml::autodiff::detail
