#include "launch/dependencies.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace tanml::gpu::detail {

std::vector<std::vector<Instruction>> split_into_strands(const Program& program, const Stage& stage,
                                                         const Usage& usage) {
  const std::vector<Instruction>& code = stage.instructions;
  // A union-find over instructions, which joins those that touch a buffer that any of them writes.
  std::vector<std::size_t> parent(code.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](std::size_t index) {
    while (parent[index] != index) index = parent[index] = parent[parent[index]];
    return index;
  };
  std::map<BufferId, std::size_t> first_user;
  for (std::size_t index = 0; index < code.size(); ++index) {
    const auto touch = [&](const Operand& operand) {
      if (program.buffers[operand.buffer].home != Home::scratch && !usage.changed.contains(operand.buffer))
        return;
      const std::size_t other = root(first_user.try_emplace(operand.buffer, index).first->second);
      parent[root(index)] = other;
    };
    touch(code[index].out);
    for (const Operand& input : code[index].inputs) touch(input);
  }

  std::vector<std::vector<Instruction>> strands;
  std::map<std::size_t, std::size_t> strand_of_root;
  for (std::size_t index = 0; index < code.size(); ++index) {
    const auto [entry, added] = strand_of_root.try_emplace(root(index), strands.size());
    if (added) strands.emplace_back();
    strands[entry->second].push_back(code[index]);
  }
  return strands;
}

std::vector<Footprint::Access> Footprint::accesses_of(const Instruction& instruction,
                                                      std::size_t ways) const {
  const auto access = [&](const Operand& operand) {
    const Buffer& buffer = program_.buffers[operand.buffer];
    const Location location = scratch_.find(program_, instruction, operand);
    const bool by_element = instruction.goes_by_element(operand);
    return Access{.memory = location.memory,
                  .array = buffer.home == Home::store ? program_.arrays[buffer.address].get() : nullptr,
                  .begin = location.start,
                  .end = location.start + (by_element ? instruction.results() : buffer.size - operand.offset),
                  .writes = &operand == &instruction.out,
                  .ways = by_element ? ways : 0};
  };
  std::vector<Access> accesses{access(instruction.out)};
  for (const Operand& input : instruction.inputs) accesses.push_back(access(input));
  return accesses;
}

bool Footprint::clashes(const Instruction& instruction, std::size_t ways) const {
  const auto clash = [](const Access& a, const Access& b) {
    const bool overlap = a.memory == b.memory && a.array == b.array && a.begin < b.end && b.begin < a.end;
    const bool same_thread = a.ways > 0 && a.ways == b.ways && a.begin == b.begin;
    return (a.writes || b.writes) && overlap && !same_thread;
  };
  const std::vector<Access> own = accesses_of(instruction, ways);
  return std::ranges::find_first_of(own, accesses_, clash) != own.end();
}

void Footprint::add(const Instruction& instruction, std::size_t ways) {
  std::ranges::copy(accesses_of(instruction, ways), std::back_inserter(accesses_));
}

}  // namespace tanml::gpu::detail
