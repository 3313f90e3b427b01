#include "launch/places.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "mapping/layout.hpp"

namespace tanml::gpu::detail {

Usage::Usage(const Program& program, std::span<const Stage* const> stages) {
  std::set<BufferId> used;
  using Range = std::pair<std::size_t, std::size_t>;
  std::vector<Range> written;
  const auto in_arena = [&](BufferId id) {
    const Buffer& buffer = program.buffers[id];
    return Range{buffer.address, buffer.address + total_size(buffer)};
  };
  for (const Stage* stage : stages) {
    for (const Instruction& instruction : stage->instructions) {
      const BufferId out = instruction.out.buffer;
      used.insert(out);
      for (const Operand& input : instruction.inputs) used.insert(input.buffer);
      if (program.buffers[out].home == Home::store) changed.insert(out);
      if (program.buffers[out].home == Home::arena) written.push_back(in_arena(out));
    }
  }
  for (const BufferId id : used) {
    const Home home = program.buffers[id].home;
    const auto overlaps = [&](const Range& range) {
      return range.first < in_arena(id).second && in_arena(id).first < range.second;
    };
    if (home == Home::store) arrays.insert(id);
    if (home == Home::arena && std::any_of(written.begin(), written.end(), overlaps)) changed.insert(id);
  }
}

Scratch::Scratch(const Program& program, std::span<const Instruction> code, std::size_t limit)
    : shared_limit(limit) {
  for (const Instruction& instruction : code) {
    const Buffer& buffer = program.buffers[instruction.out.buffer];
    if (buffer.home != Home::scratch) continue;
    const std::size_t end = buffer.address + buffer.size;
    std::size_t& size = end > limit ? spill_size : shared_size;
    size = std::max(size, round_up(end, program.target.alignment));
  }
}

Location Scratch::find(const Program& program, const Instruction& instruction, const Operand& operand) const {
  const Buffer& buffer = program.buffers[operand.buffer];
  if (buffer.home == Home::scratch) {
    return {.memory = buffer.address + buffer.size > shared_limit ? Memory::spill : Memory::shared,
            .start = buffer.address + operand.offset};
  }
  const Kind kind = instruction.kind;
  const bool has_task_rows =
      &operand == &instruction.out ? kind == Kind::stack || kind == Kind::sum_tile : kind == Kind::unstack;
  return {.start = (buffer.home == Home::store ? 0 : start_of(program, buffer)) + operand.offset,
          .task_step = has_task_rows      ? instruction.argument
                       : buffer.tasks > 0 ? buffer.size
                                          : 0};
}

}  // namespace tanml::gpu::detail
