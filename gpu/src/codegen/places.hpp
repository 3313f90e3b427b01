// Where a stage's operands are, as source text and as ranges of memory.
#pragma once

#include <set>
#include <span>
#include <string>

#include "mapping/engine.hpp"

namespace tanml::gpu::detail {

/// The buffers that the stages of one kernel use.
struct Usage {
  Usage(const Program& program, std::span<const Stage* const> stages);

  std::set<BufferId> arrays;   ///< Those in the store, each of which is a parameter of the kernel.
  std::set<BufferId> changed;  ///< Those, in the store or the arena, whose memory the kernel writes.
};

/// Positions from `begin` to `end` in one of several memories, as one block sees them.
struct Range {
  std::size_t memory = 0;
  std::size_t begin = 0;
  std::size_t end = 0;

  bool overlaps(const Range& other) const {
    return memory == other.memory && begin < other.end && other.begin < end;
  }
};

/// The kernel provides `memory`, the plan's working memory; `settled`, the same for what the kernel only
/// reads; a pointer for each array; `task`, in a per-task stage; and `spill`, the block's own part of
/// `memory`.
class Places {
 public:
  /// Temporaries that end past `shared_limit` scalars spill. Those of a chunked stage are local variables.
  Places(const Program& program, const Stage& stage, const Usage& usage, std::size_t shared_limit);

  /// In scalars, for one block.
  std::size_t shared_size() const { return shared_size_; }
  std::size_t spill_size() const { return spill_size_; }

  bool is_variable(const Operand& operand) const {
    return chunked_ && program_->buffers[operand.buffer].home == Home::scratch;
  }
  /// The element `index` places past the operand's offset.
  std::string element(const Operand& operand, const std::string& index) const;
  Range range(BufferId id) const;

 private:
  bool spills(const Buffer& buffer) const { return buffer.address + buffer.size > shared_limit_; }

  const Program* program_;
  const Usage* usage_;
  bool chunked_;
  std::size_t shared_limit_;
  std::size_t shared_size_ = 0;
  std::size_t spill_size_ = 0;
};

/// The name of a store array's pointer, or of a chunked stage's temporary. Its number is the listing's.
std::string buffer_name(const Program& program, BufferId buffer);

/// The text of a + b, either of which may be "0".
std::string plus(const std::string& a, const std::string& b);
/// The text of a · factor. `a` binds at least as tightly as a product.
std::string times(const std::string& a, std::size_t factor);

}  // namespace tanml::gpu::detail
