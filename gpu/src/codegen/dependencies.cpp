#include "codegen/dependencies.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace tanml::gpu::detail {

std::vector<Stage> split_into_strands(const Program& program, const Stage& stage, const Usage& usage) {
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

  std::vector<Stage> strands;
  std::map<std::size_t, std::size_t> strand_of_root;
  for (std::size_t index = 0; index < code.size(); ++index) {
    const auto [entry, added] = strand_of_root.try_emplace(root(index), strands.size());
    if (added) strands.push_back({.domain = stage.domain, .tiles = stage.tiles, .phase = stage.phase});
    strands[entry->second].instructions.push_back(code[index]);
  }
  return strands;
}

std::vector<bool> needs_barriers(std::span<const Division> divisions, const Places& places) {
  struct Access {
    Range range;
    bool writes;
    bool follows_items;
  };
  const auto clash = [](const Access& a, const Access& b) {
    // Item i goes to the same thread in every instruction.
    const bool same_thread = a.follows_items && b.follows_items && a.range.begin == b.range.begin;
    return (a.writes || b.writes) && a.range.overlaps(b.range) && !same_thread;
  };

  std::vector<bool> needed;
  std::vector<Access> since_barrier;
  for (const Division& division : divisions) {
    const auto access = [&](const Operand& operand, bool writes) {
      Access result{places.range(operand.buffer), writes, follows_items(division, operand)};
      result.range.begin += operand.offset;
      if (result.follows_items) result.range.end = result.range.begin + element_count(division.parallel);
      return result;
    };
    std::vector<Access> accesses{access(division.instruction.out, true)};
    for (const Operand& input : division.instruction.inputs) accesses.push_back(access(input, false));
    needed.push_back(std::find_first_of(accesses.begin(), accesses.end(), since_barrier.begin(),
                                        since_barrier.end(), clash) != accesses.end());
    if (needed.back()) since_barrier.clear();
    since_barrier.insert(since_barrier.end(), accesses.begin(), accesses.end());
  }
  return needed;
}

}  // namespace tanml::gpu::detail
