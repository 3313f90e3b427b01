#include "mapping/gemm.hpp"

#include <algorithm>
#include <limits>

namespace tanml::gpu::detail {
namespace {

constexpr std::size_t largest_int = std::numeric_limits<int>::max();

/// The stride of an axis of length 1 means nothing.
struct Axis {
  std::size_t length;
  std::size_t stride;
};

struct Matrix {
  Operand start;
  Axis rows;
  Axis columns;
  std::size_t task_stride;  // 0 if shared.

  Matrix transposed() const { return {start, columns, rows, task_stride}; }

  /// The matrices of all tasks side by side, if their columns are evenly spaced.
  std::optional<Matrix> side_by_side(std::size_t tasks) const {
    if (columns.length > 1 && columns.stride * columns.length != task_stride) return std::nullopt;
    return Matrix{start, rows, {columns.length * tasks, task_stride / columns.length}, 0};
  }

  /// Nothing unless it is column-major.
  std::optional<GemmMatrix> as_stored(bool is_transposed) const {
    const std::size_t leading = columns.length == 1 ? rows.length : columns.stride;
    if (rows.length > 1 && rows.stride != 1) return std::nullopt;
    if (leading < rows.length || std::max(leading, columns.length) > largest_int) return std::nullopt;
    return GemmMatrix{start, is_transposed, static_cast<int>(leading), static_cast<long long>(task_stride)};
  }

  std::optional<GemmMatrix> as_factor() const {
    const auto plain = as_stored(false);
    return plain ? plain : transposed().as_stored(true);
  }
};

std::optional<Gemm> describe_as_is(const Matrix& a, const Matrix& b, const Matrix& c, std::size_t batch) {
  const auto first = a.as_factor();
  const auto second = b.as_factor();
  const auto result = c.as_stored(false);
  if (!first || !second || !result || batch > largest_int) return std::nullopt;
  return Gemm{.m = static_cast<int>(c.rows.length),
              .n = static_cast<int>(c.columns.length),
              .k = static_cast<int>(a.columns.length),
              .batch = static_cast<int>(batch),
              .a = *first,
              .b = *second,
              .c = *result};
}

/// A row-major C = AB is the column-major Cᵀ = BᵀAᵀ.
std::optional<Gemm> describe(const Matrix& a, const Matrix& b, const Matrix& c, std::size_t batch) {
  const auto gemm = describe_as_is(a, b, c, batch);
  return gemm ? gemm : describe_as_is(b.transposed(), a.transposed(), c.transposed(), batch);
}

}  // namespace

std::optional<Gemm> as_gemm(const Program& program, const Instruction& product) {
  const auto matrix = [&](const Operand& operand, std::size_t row_loop, std::size_t column_loop) {
    const Buffer& buffer = program.buffers[operand.buffer];
    return Matrix{.start = operand,
                  .rows = {product.extent[row_loop], operand.strides[row_loop]},
                  .columns = {product.extent[column_loop], operand.strides[column_loop]},
                  .task_stride = buffer.tasks > 0 ? buffer.size : 0};
  };
  const Matrix a = matrix(product.inputs[0], 0, 2);
  const Matrix b = matrix(product.inputs[1], 2, 1);
  const Matrix c = matrix(product.out, 0, 1);
  const std::size_t tasks = std::max<std::size_t>(product.tasks.size(), 1);
  if (tasks > 1 && a.task_stride == 0) {
    // [C₁ C₂ …] = A [B₁ B₂ …] reads A once.
    const auto all_b = b.side_by_side(tasks);
    const auto all_c = c.side_by_side(tasks);
    if (auto folded = all_b && all_c ? describe(a, *all_b, *all_c, 1) : std::nullopt) return folded;
  }
  return describe(a, b, c, tasks);
}

}  // namespace tanml::gpu::detail
