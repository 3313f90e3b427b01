#include <algorithm>
#include <limits>
#include <utility>

#include "compiler/passes.hpp"

namespace tanml::autodiff::detail {
namespace {

constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

class Forwarding {
 public:
  explicit Forwarding(Draft& draft) : draft_(draft), uses_(draft.program.buffers.size()) {
    for (std::size_t index = draft.code.size(); index-- > 0;) {
      const Instruction& instruction = draft.code[index];
      uses_[instruction.out.buffer].first_write = index;
      for (const Operand& input : instruction.inputs) {
        ++uses_[input.buffer].reads;
        if (uses_[input.buffer].last_read == never) uses_[input.buffer].last_read = index;
      }
    }
  }

  void run() {
    // Backwards, so that a copy's destination has already moved to wherever it will be.
    std::vector<bool> dropped(draft_.code.size());
    for (std::size_t index = draft_.code.size(); index-- > 0;) dropped[index] = forward(draft_.code[index]);
    std::vector<Instruction> code;
    for (std::size_t index = 0; index < draft_.code.size(); ++index) {
      if (dropped[index]) continue;
      Instruction& instruction = code.emplace_back(std::move(draft_.code[index]));
      for (Operand* operand : instruction.operands()) *operand = moved(*operand);
    }
    draft_.code = std::move(code);
  }

 private:
  struct Use {
    std::size_t first_write = never;
    std::size_t last_read = never;
    std::size_t reads = 0;
    std::optional<Operand> moved_to;
  };

  Operand moved(Operand operand) const {
    while (const auto& to = uses_[operand.buffer].moved_to) {
      operand.buffer = to->buffer;
      operand.offset += to->offset;
    }
    return operand;
  }

  bool forward(const Instruction& copy) {
    if (!copy.is_copy()) return false;
    const Operand& source = copy.inputs[0];
    Use& use = uses_[source.buffer];
    const Operand destination = moved(copy.out);
    const Buffer& target = draft_.buffer_of(destination);
    if (!draft_.is_temporary(source) || use.moved_to || !is_contiguous(copy.extent, source.strides) ||
        !is_contiguous(copy.extent, destination.strides) || draft_.buffer_of(source).tasks != target.tasks) {
      return false;
    }
    if (copy.work() < draft_.buffer_of(source).size) return forward_shift(copy);
    if (target.home == Home::store && !old_value_is_finished(destination, use.first_write)) return false;
    use.moved_to = destination;
    return true;
  }

  /// A shift copies all but a few elements to one end of a concatenation. The two can share one longer
  /// buffer, in which those few hang over that end.
  bool forward_shift(const Instruction& copy) {
    const Operand& source = copy.inputs[0];
    const Buffer target = draft_.buffer_of(copy.out);
    const std::size_t before = source.offset;
    const std::size_t after = draft_.buffer_of(source).size - before - copy.work();
    const bool hangs_over =
        (before == 0 || copy.out.offset == 0) && (after == 0 || copy.out.offset + copy.work() == target.size);
    // The source then outlives its stage, which pays only for a long shared one.
    const bool pays =
        target.tasks == 0 && copy.work() >= 256 * (before + after) && uses_[source.buffer].reads == 1;
    if (!hangs_over || !pays || target.home != Home::arena || uses_[copy.out.buffer].moved_to) return false;
    const BufferId longer = draft_.add_buffer({.size = before + target.size + after});
    uses_.emplace_back();
    uses_[copy.out.buffer].moved_to = {longer, before};
    uses_[source.buffer].moved_to = {longer, copy.out.offset};
    return true;
  }

  /// Whether the instruction at `index` may overwrite a store array: nothing reads it later, and the
  /// instruction itself reads only the element that it is about to write.
  bool old_value_is_finished(const Operand& array, std::size_t index) const {
    const std::size_t last_read = uses_[array.buffer].last_read;
    if (last_read == never || last_read < index) return true;
    const Instruction& writer = draft_.code[index];
    const Operand written{array.buffer, array.offset + writer.out.offset, writer.out.strides};
    return last_read == index && writer.kind == Kind::map &&
           std::all_of(writer.inputs.begin(), writer.inputs.end(), [&](const Operand& input) {
             return input.buffer != array.buffer || input == written;
           });
  }

  Draft& draft_;
  std::vector<Use> uses_;
};

}  // namespace

void forward_copies(Draft& draft) { Forwarding(draft).run(); }

}  // namespace tanml::autodiff::detail
