// A product in the terms of column-major BLAS.
#pragma once

#include <optional>

#include "mapping/engine.hpp"

namespace tanml::gpu::detail {

struct GemmMatrix {
  Operand start{};  ///< Its strides are unused.
  bool transposed = false;
  int leading = 1;     ///< The distance between columns, as stored.
  long long step = 0;  ///< The distance between the matrices of a batch.
};

/// C (m, n) = op(A) (m, k) · op(B) (k, n), `batch` times.
struct Gemm {
  int m = 1;
  int n = 1;
  int k = 1;
  int batch = 1;
  GemmMatrix a{};
  GemmMatrix b{};
  GemmMatrix c{};
};

/// The product of an instruction's first two inputs, for all its tasks, if BLAS can express their strides.
std::optional<Gemm> as_gemm(const Program& program, const Instruction& product);

}  // namespace tanml::gpu::detail
