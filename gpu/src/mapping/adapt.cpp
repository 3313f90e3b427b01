#include "mapping/adapt.hpp"

#include <utility>

#include "mapping/division.hpp"
#include "mapping/gemm.hpp"
#include "mapping/rows.hpp"

namespace tanml::gpu::detail {
namespace {

bool suits_cublas(const Draft& draft, const Instruction& product, const Tuning& tuning) {
  const auto gemm = product.kind == Kind::product ? as_gemm(draft.program, product) : std::nullopt;
  if (!gemm) return false;
  const std::size_t terms = product.work();
  if (product.tasks.shared()) return terms > tuning.cublas_terms;
  return terms * product.tasks.size() > tuning.cublas_terms &&
         terms > (gemm->batch == 1 ? tuning.folded_terms : tuning.batched_terms);
}

/// A new buffer for the result of a product, in the same order as that result.
Operand temporary_like(Draft& draft, const Instruction& product) {
  const std::size_t rows = product.extent[0];
  const std::size_t columns = product.extent[1];
  const bool by_rows = product.out.strides[0] > product.out.strides[1];
  return {.buffer = draft.add_buffer({.size = rows * columns, .tasks = product.tasks.size()}),
          .strides = by_rows ? Strides{columns, 1, 0} : Strides{1, rows, 0}};
}

void append_unfused(Draft& draft, const Instruction& fused) {
  std::vector<Instruction>& code = draft.code;
  code.push_back({.kind = Kind::product,
                  .extent = fused.extent,
                  .out = fused.out,
                  .inputs = {fused.inputs[0], fused.inputs[1]},
                  .tasks = fused.tasks,
                  .external = true});
  const std::size_t first_map = code.size();
  // Each map takes over the output, and reads the result so far as its last input.
  const auto then = [&](Op op, std::vector<Operand> inputs) {
    inputs.push_back(code.back().out = temporary_like(draft, fused));
    code.push_back({.op = op,
                    .extent = {fused.extent[0], fused.extent[1], 1},
                    .out = fused.out,
                    .inputs = std::move(inputs),
                    .tasks = fused.tasks});
  };
  if (fused.has_addend()) then(Op::add, {fused.inputs[2]});
  if (fused.op == Op::gate) {
    then(Op::gate, {fused.inputs.back()});
  } else if (fused.op != Op::identity) {
    then(fused.op, {});
  }
  for (std::size_t index = first_map; index < code.size(); ++index) merge_loops(code[index], 3);
}

/// Reduces `count` consecutive pieces of one length, from position `begin` on, into consecutive elements of
/// `out`.
Instruction reduce_pieces(Instruction reduce, std::size_t begin, std::size_t count, std::size_t length,
                          Operand out) {
  reduce.extent.back() = count;
  reduce.extent.push_back(length);
  for (Operand& input : reduce.inputs) {
    const std::size_t stride = input.strides.back();
    input.offset += begin * stride;
    input.strides.back() = length * stride;
    input.strides.push_back(stride);
  }
  reduce.out = std::move(out);
  reduce.out.strides.push_back(0);
  merge_loops(reduce, reduce.extent.size() - 1);
  return reduce;
}

/// Marks large products as external. cuBLAS only multiplies, so what was fused into them becomes maps again.
void leave_products_to_cublas(Draft& draft, const Tuning& tuning) {
  for (Instruction& instruction : std::exchange(draft.code, {})) {
    if (suits_cublas(draft, instruction, tuning)) {
      append_unfused(draft, instruction);
    } else {
      draft.code.push_back(std::move(instruction));
    }
  }
}

/// At most one warp works on each result of a reduction. A long one therefore becomes a tree of short ones.
void split_long_reductions(Draft& draft, const Tuning& tuning) {
  const std::size_t piece = tuning.longest_reduction;
  for (Instruction& reduce : std::exchange(draft.code, {})) {
    const bool is_bare = reduce.kind == Kind::product && reduce.op == Op::identity && !reduce.has_addend();
    if (is_bare && !reduce.external && reduce.extent.back() > piece) {
      reduce.kind = Kind::reduce;
      reduce.op = Op::sum;
    }
    while (reduce.kind == Kind::reduce && reduce.extent.back() > piece) {
      const std::size_t whole = reduce.extent.back() / piece;
      const std::size_t rest = reduce.extent.back() % piece;
      Shape shape = reduce.extent;
      shape.back() = divide_up(shape.back(), piece);
      const Operand partial{
          .buffer = draft.add_buffer({.size = element_count(shape), .tasks = reduce.tasks.size()}),
          .strides = row_major(shape)};
      draft.code.push_back(reduce_pieces(reduce, 0, whole, piece, partial));
      if (rest > 0) {
        draft.code.push_back(
            reduce_pieces(reduce, whole * piece, 1, rest, {partial.buffer, whole, partial.strides}));
      }
      reduce.extent = shape;
      reduce.inputs = {partial};
    }
    draft.code.push_back(std::move(reduce));
  }
}

}  // namespace

Target gpu_target(Precision precision, const Tuning& tuning) {
  // A tile is one task. Buffers start on the 32-byte sectors that loads fetch.
  return {.lanes = 1,
          .alignment = 32 / scalar_bytes(precision),
          .large_work = tuning.block_work,
          .large_matrix = SIZE_MAX};
}

void adapt_to_gpu(Draft& draft, const Tuning& tuning) {
  leave_products_to_cublas(draft, tuning);
  give_rows_to_tasks(draft, tuning);
  split_long_reductions(draft, tuning);
  for (Instruction& instruction : draft.code) {
    if (instruction.external) continue;
    sort_loops(instruction);
    instruction.spread = is_worth_spreading(instruction, tuning);
  }
}

bool is_worth_spreading(const Instruction& instruction, const Tuning& tuning) {
  // A term of a product costs less than an element of a map.
  constexpr std::size_t terms_of_an_element = 4;
  if (instruction.result_loops() == 0 ||
      (!instruction.tasks.shared() && instruction.tasks.size() >= tuning.multiprocessors))
    return false;
  const std::size_t limit = instruction.tasks.shared() ? tuning.block_work : tuning.task_work;
  return instruction.work() > limit * (instruction.kind == Kind::product ? terms_of_an_element : 1);
}

}  // namespace tanml::gpu::detail
