// Finds the kernel for a job. Each one's comment says how it reads a Step.
#pragma once

#include <cstddef>

#include "cpu/kernels/step.hpp"

namespace tanml::autodiff::detail::cpu {

struct Flavor {
  std::size_t target = 0;  ///< An index into Highway's dispatch tables.
  Precision precision = Precision::float32;
  bool generates = false;  ///< Machine code may take the place of kernels.
};

/// Wraps Highway's table of a function that takes a precision and a job, and picks a kernel.
template <class... Job>
struct Finder {
  Kernel (*const* table)(Precision, Job...);

  Kernel operator()(Flavor flavor, Job... job) const {
    return table[flavor.target](flavor.precision, job...);
  }
};

/// Defines one of the finders below from the function of its name in each instruction set's namespace.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare.
#define TANML_EXPORT_FINDER(name)                \
  namespace tanml::autodiff::detail::cpu {       \
  HWY_EXPORT(name);                              \
  decltype(name) name{HWY_DISPATCH_TABLE(name)}; \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// Bit i is set if input i is a splat.
using Splats = unsigned;

/// The last two loops, of which the second counts lines.
extern const Finder<Op, Splats> map_kernel;

enum class Reduction { sum, max, min, dot };

/// Loops (1, lines, reduced), where each lane has its own result. `across_lanes` reduces the lanes too, with
/// loops (1, results, reduced lines).
extern const Finder<bool /*across_lanes*/, Reduction, Splats> reduce_kernel;

constexpr Block largest_block{.rows = 8, .lines = 4};

/// The second factor's panel, a step's terms by a block's lines, should stay in the first-level cache. A step
/// that packs it may have no more.
constexpr std::size_t panel_lines = 256;

/// Loops (blocks of rows, blocks of lines, k). The second factor is never a splat. Null if the block does not
/// fit in the registers. A tail applies to the last line of every block.
extern const Finder<Block, bool /*first_is_splat*/> product_kernel;

/// Loops (m, n, k) in scalars, for Instruction::multiplies_long_rows.
extern const Finder<> long_rows_kernel;

/// Kind::stack, unstack and sum_tile have one loop, over elements. Kind::map is a copy that transposes, with
/// loops (1, rows, columns) in scalars: the input is contiguous along rows, the output along columns.
extern const Finder<Kind> transfer_kernel;

/// Loops as in the instruction.
extern const Finder<bool /*per_task*/> distances_kernel;

/// For Kind::cholesky, solve_triangular, gather, scatter and put, and for a shared copy with any strides
/// (Kind::map). Loops as in the instruction. If `per_task`, an element is a line; if not, a scalar.
extern const Finder<Kind, bool /*per_task*/> matrix_kernel;

}  // namespace tanml::autodiff::detail::cpu
