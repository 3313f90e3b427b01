#pragma once

#include <cstddef>

namespace tanml::gpu::detail {

/// Where one way of running code gives way to another. The defaults are estimates for an H100; tests lower
/// them to reach every way with small shapes.
struct Tuning {
  /// Both are lowered to what the GPU has.
  std::size_t multiprocessors = 132;
  /// A block's temporaries past this go to global memory. Two such blocks fit on an H100's multiprocessor.
  std::size_t shared_bytes = 112 << 10;

  /// The threads that may share a task or a run of small shared instructions: powers of two from 1 to 1,024.
  std::size_t smallest_team = 4;
  std::size_t largest_team = 1024;

  /// A shared instruction with more loop iterations than this spreads over many blocks.
  std::size_t block_work = 4096;
  /// So does a task's, if there are fewer tasks than multiprocessors.
  std::size_t task_work = 16384;
  /// A longer sum or maximum is done in pieces of this length. At least 2.
  std::size_t longest_reduction = 1024;

  /// A product goes to cuBLAS if it has more terms than this over all tasks. A smaller one is done sooner
  /// inside a kernel that is launched anyway.
  std::size_t cublas_terms = 1 << 23;
  /// Handing over a per-task product also cuts its stage in two, so each task must have more terms than the
  /// first of these if all tasks fold into one product, or than the second if they make a batch.
  std::size_t folded_terms = 1 << 15;
  std::size_t batched_terms = 1 << 19;

  /// NVRTC takes too long over a plan with more instructions, so that is always interpreted.
  std::size_t most_specialised = 2000;
  /// Specialised kernels have indices of 32 bits if no array or loop is longer than this, which leaves room
  /// for 32 threads an element.
  std::size_t narrow_index = 1 << 25;
};

}  // namespace tanml::gpu::detail
