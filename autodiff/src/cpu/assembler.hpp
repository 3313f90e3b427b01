#pragma once

#include <vector>

#include "cpu/kernels/kernels.hpp"

namespace tanml::autodiff::detail::cpu {

/// Where a program's buffers are.
struct Addresses {
  std::byte* constants = nullptr;
  std::byte* arena = nullptr;
  std::byte* scratch = nullptr;
  std::size_t scratch_bytes = 0;  ///< For each worker.
};

/// Turns instructions into steps: it picks kernels and works out addresses.
class Assembler {
 public:
  Assembler(const Program& program, Flavor flavor, Addresses addresses);

  /// Appends the steps of an instruction from a stage with this Stage::chunk. A per-task product from a wide
  /// stage must be one of its pieces.
  void assemble(const Instruction& instruction, std::size_t chunk, std::vector<Step>& steps) const;

  /// A step that starts fetching, for writing, the rows that a tile's sum_tile or stack will fill. Another
  /// core may have read them last.
  Step reserve_rows(const Instruction& instruction) const;

  /// Appends a step that empties the caches of what the instruction is about to write, if its kind allows.
  void evict(const Instruction& instruction, std::size_t chunk, std::vector<Step>& steps) const;

 private:
  Step start(const Instruction& instruction, std::size_t chunk) const;
  Port port(const Instruction& instruction, const Operand& operand, std::size_t chunk) const;
  void count_in_lines(Step& step, std::size_t loop) const;
  Step map(const Instruction& instruction, Step step) const;
  Step reduce(const Instruction& instruction, Step step) const;
  void product(const Instruction& instruction, Step step, std::vector<Step>& steps) const;

  const Program& program_;
  Flavor flavor_;
  Addresses addresses_;
  std::size_t scalar_bytes_;
  std::size_t lanes_;
};

/// Covers a product, whose loops are (rows, lines, k), with steps whose blocks fit the registers and whose
/// panels fit the cache. However it is cut, each result adds up its terms in order.
void append_product_blocks(Flavor flavor, const Step& product, std::vector<Step>& steps);

}  // namespace tanml::autodiff::detail::cpu
