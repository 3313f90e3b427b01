// Which of a stage's instructions must wait for each other.
#pragma once

#include <vector>

#include "launch/places.hpp"

namespace tanml::gpu::detail {

/// Cuts a stage into parts that have nothing to do with each other, such as the work on different layers.
/// In blocks of their own they run side by side.
std::vector<std::vector<Instruction>> split_into_strands(const Program& program, const Stage& stage,
                                                         const Usage& usage);

/// What a team has touched since its last barrier.
class Footprint {
 public:
  Footprint(const Program& program, const Scratch& scratch) : program_(program), scratch_(scratch) {}

  /// Whether, divided so many ways, the instruction may touch what another thread has, one of the two by
  /// writing.
  bool clashes(const Instruction& instruction, std::size_t ways) const;
  void add(const Instruction& instruction, std::size_t ways);
  void clear() { accesses_.clear(); }

 private:
  struct Access {
    Memory memory = Memory::global;
    const Array* array = nullptr;
    std::size_t begin = 0;
    std::size_t end = 0;
    bool writes = false;
    /// If element i is touched by the first thread of result i alone, the ways of the results. Otherwise 0.
    std::size_t ways = 0;
  };

  std::vector<Access> accesses_of(const Instruction& instruction, std::size_t ways) const;

  const Program& program_;
  const Scratch& scratch_;
  std::vector<Access> accesses_;
};

}  // namespace tanml::gpu::detail
