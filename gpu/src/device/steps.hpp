// The tables that the host writes and the interpreter reads. Both compile this file, so it includes nothing.
#pragma once

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no std::array.
namespace tanml::gpu::steps {

constexpr int most_operands = 5;

enum class Routine : int { map, sum, max, min, product, distances, gather, put, cholesky, solve, scatter };

/// What a product does with its sum, after any addend.
enum class Activation : int { none, relu, gate };

enum class Memory : int { global, shared, spill };

/// An operand. Its first element for a task is start + task · task_step bytes into its memory. The other
/// steps are in numbers.
struct alignas(16) Place {
  unsigned long long start;
  unsigned long long task_step;
  Memory memory;
  int outer_step;  ///< Of the outermost loop.
  int term_step;   ///< Of the loop that is summed, or from one column or looked-up row to the next.
};

/// One of the other loops over results.
struct alignas(8) Loop {
  unsigned length;
  int steps[most_operands];
};

/// An instruction. The output is its first place. Those that it has no use for repeat an input.
struct alignas(16) Step {
  Routine routine;
  int waits;  ///< Whether a barrier comes first.
  int parts;
  int way_bits;

  int results;  ///< Or the rows of a matrix.
  int terms;    ///< Or its columns.
  int inner_loops;
  int op;

  const Loop* loops;  ///< From the innermost out.
  unsigned long long argument;

  int has_addend;
  Activation activation;
  Place places[most_operands];
};

struct alignas(16) Strand {
  const Step* first_step;
  const Step* end_step;
  unsigned long long spill;  ///< The address of the first team's.
  long long spill_bytes;     ///< For each team, as is the next.
  int shared_bytes;
  int first_block;
  int team;
  int teams;
  long long tiles;
};

}  // namespace tanml::gpu::steps
// NOLINTEND(modernize-avoid-c-arrays)
