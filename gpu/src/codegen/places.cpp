#include "codegen/places.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "codegen/scalars.hpp"
#include "mapping/layout.hpp"

namespace tanml::gpu::detail {
namespace {

/// Each array of the store is a memory of its own, numbered from `first_array` on.
enum Memory : std::size_t { shared_memory, spill_memory, working_memory, first_array };

}  // namespace

Usage::Usage(const Program& program, std::span<const Stage* const> stages) {
  std::set<BufferId> used;
  std::vector<Range> written;
  const auto in_arena = [&](BufferId id) {
    const Buffer& buffer = program.buffers[id];
    return Range{working_memory, buffer.address, buffer.address + total_size(buffer)};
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
    const auto overlaps = [&](const Range& range) { return range.overlaps(in_arena(id)); };
    if (home == Home::store) arrays.insert(id);
    if (home == Home::arena && std::any_of(written.begin(), written.end(), overlaps)) changed.insert(id);
  }
}

Places::Places(const Program& program, const Stage& stage, const Usage& usage, std::size_t shared_limit)
    : program_(&program),
      usage_(&usage),
      chunked_(stage.domain == Domain::chunks),
      shared_limit_(shared_limit) {
  for (const Instruction& instruction : stage.instructions) {
    const Buffer& buffer = program.buffers[instruction.out.buffer];
    if (buffer.home != Home::scratch || chunked_) continue;
    std::size_t& size = spills(buffer) ? spill_size_ : shared_size_;
    size = std::max(size, round_up(buffer.address + buffer.size, program.target.alignment));
  }
}

std::string Places::element(const Operand& operand, const std::string& index) const {
  const Buffer& buffer = program_->buffers[operand.buffer];
  const auto at = [&](std::string_view base, std::size_t start, std::size_t task_stride) {
    return fmt::format("{}[{}]", base,
                       plus(plus(std::to_string(start + operand.offset), times("task", task_stride)), index));
  };
  if (is_variable(operand)) return buffer_name(*program_, operand.buffer);
  if (buffer.home == Home::scratch) return at(spills(buffer) ? "spill" : "shared", buffer.address, 0);
  if (buffer.home == Home::constants && buffer.size == 1) {
    return literal(program_->constants[buffer.address], program_->precision);
  }
  const std::size_t task_stride = buffer.tasks > 0 ? buffer.size : 0;
  if (buffer.home == Home::store) return at(buffer_name(*program_, operand.buffer), 0, task_stride);
  return at(usage_->changed.contains(operand.buffer) ? "memory" : "settled", start_of(*program_, buffer),
            task_stride);
}

Range Places::range(BufferId id) const {
  const Buffer& buffer = program_->buffers[id];
  if (buffer.home == Home::store) return {first_array + buffer.address, 0, buffer.size};
  if (buffer.home == Home::scratch) {
    return {spills(buffer) ? spill_memory : shared_memory, buffer.address, buffer.address + buffer.size};
  }
  const std::size_t start = start_of(*program_, buffer);
  return {working_memory, start, start + buffer.size};
}

std::string buffer_name(const Program& program, BufferId buffer) {
  return fmt::format("{}{}", program.buffers[buffer].home == Home::store ? "store" : "tmp", buffer);
}

std::string plus(const std::string& a, const std::string& b) {
  return a == "0" ? b : b == "0" ? a : a + " + " + b;
}

std::string times(const std::string& a, std::size_t factor) {
  if (factor == 0 || a == "0") return "0";
  return factor == 1 ? a : fmt::format("{} * {}", a, factor);
}

}  // namespace tanml::gpu::detail
