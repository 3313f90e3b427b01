// Maps over the same loops, done line by line as one. Each port that they touch has a slot: a register.
#include <algorithm>
#include <vector>

#include "cpu/x86/loops.hpp"

namespace tanml::autodiff::detail::cpu::x86 {
namespace {

constexpr std::size_t most_slots = Writer::zeros - 1;

class Chain {
 public:
  Chain(const Step& first, Precision precision)
      : extent_(first.extent), tail_(first.tail), scalar_bytes_(scalar_bytes(precision)) {}

  /// Adds the step, unless it has other loops, would need too many registers, or touches what another turn
  /// of the loops writes.
  bool join(const Step& step) {
    if (step.extent != extent_ || step.tail != tail_) return false;
    const std::size_t earlier = slots_.size();
    Link link{.step = &step};
    for (std::size_t i = 0; i < arity(step.op); ++i) link.in[i] = slot_of(step.in[i]);
    link.out = slot_of(step.out);
    if (!links_.empty() && !is_sound(link.out)) {
      slots_.resize(earlier);
      return false;
    }
    for (std::size_t i = 0; i < arity(step.op); ++i) slots_[link.in[i]].loaded |= !slots_[link.in[i]].writer;
    slots_[link.out].writer = &step;
    links_.push_back(link);
    return true;
  }

  /// `end` is the index of the step after the chain.
  void write(Writer& code, std::size_t end) {
    std::vector<Stream> streams;
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      Slot& slot = slots_[index];
      slot.stored = slot.writer != nullptr && slot.writer->last_reader >= end;
      if (is_fixed(slot)) {
        code.load(code.vector(index), code.open(slot.port, Writer::most_streams - 1));
        slot.loaded = false;
      }
    }
    for (Slot& slot : slots_) {
      slot.stream = streams.size();
      if (slot.loaded || slot.stored) streams.push_back(code.open(slot.port, streams.size()));
    }
    code.set_tail(tail_);
    // Enough lines in a turn that the counting is no burden.
    const std::size_t unrolled = std::max<std::size_t>(8 / (links_.size() + streams.size() / 2), 1);
    code.repeat(streams, {.loop = 0, .count = extent_[0]}, [&] {
      code.repeat(streams, {.loop = 1, .count = extent_[1]}, [&] {
        const std::size_t whole = extent_[2] - (tail_ > 0 ? 1 : 0);
        code.sweep(streams, {.loop = 2, .count = whole, .unrolled = unrolled},
                   [&] { write_line(code, streams, false); });
        if (tail_ > 0) write_line(code, streams, true);
        code.advance(streams, 2, -static_cast<std::ptrdiff_t>(whole));
      });
    });
  }

 private:
  struct Slot {
    Port port{};
    const Step* writer = nullptr;  ///< The last.
    bool loaded = false;           ///< It is read before it is written.
    bool stored = false;
    std::size_t stream = 0;
  };

  struct Link {
    const Step* step = nullptr;
    std::array<std::size_t, 3> in{};
    std::size_t out = 0;
  };

  static bool stands_still(const Port& port) { return port.strides == decltype(port.strides){}; }
  /// One load serves all turns.
  static bool is_fixed(const Slot& slot) { return slot.writer == nullptr && stands_still(slot.port); }

  std::size_t slot_of(Port port) {
    for (std::size_t loop = 0; loop < extent_.size(); ++loop) {
      if (extent_[loop] == 1) port.strides[loop] = 0;
    }
    const auto found = std::ranges::find(slots_, port, &Slot::port);
    if (found != slots_.end()) return static_cast<std::size_t>(found - slots_.begin());
    slots_.push_back({port});
    return slots_.size() - 1;
  }

  const std::byte* end_of(const Port& port) const {
    std::size_t last = 0;
    for (std::size_t loop = 0; loop < extent_.size(); ++loop)
      last += std::size_t{extent_[loop] - 1} * port.strides[loop];
    const std::size_t width = port.splat ? scalar_bytes_ : tail_ > 0 ? tail_ * scalar_bytes_ : line_bytes;
    return port.base + last * scalar_bytes_ + width;
  }

  /// With `out` written too, whether the registers suffice and no written slot overlaps another.
  bool is_sound(std::size_t out) const {
    std::size_t streams = 0;
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      const Slot& slot = slots_[index];
      const bool written = index == out || slot.writer != nullptr;
      streams += written || !is_fixed(slot) ? 1 : 0;
      const auto overlaps = [&](const Slot& other) {
        return &other != &slot && std::less<>()(other.port.base, end_of(slot.port)) &&
               std::less<>()(slot.port.base, end_of(other.port));
      };
      if (written && std::ranges::any_of(slots_, overlaps)) return false;
    }
    return streams <= Writer::most_streams && slots_.size() <= most_slots;
  }

  void write_line(Writer& code, std::span<const Stream> streams, bool tail_only) const {
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      if (slots_[index].loaded) code.load(code.vector(index), streams[slots_[index].stream]);
    }
    for (const auto& [step, in, out] : links_) {
      const bool in_place = std::ranges::count(std::span(in).first(arity(step->op)), out) > 0;
      code.compute(step->op, in_place ? code.vector(most_slots) : code.vector(out), code.vector(in[0]),
                   code.vector(in[1]), code.vector(in[2]));
      if (in_place) code.vmovaps(code.vector(out), code.vector(most_slots));
    }
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      if (slots_[index].stored)
        code.store(code.vector(index), code.at(streams[slots_[index].stream]), tail_only);
    }
  }

  std::array<std::uint32_t, 3> extent_;
  std::size_t tail_;
  std::size_t scalar_bytes_;
  std::vector<Slot> slots_;
  std::vector<Link> links_;
};

}  // namespace

bool can_chain(const Step& step, Precision precision) {
  return step.form == Form::map && Writer::computes(step.op) && is_within_reach(step, precision);
}

std::size_t write_chain(Writer& code, std::span<const Step> steps, std::size_t first, Precision precision) {
  Chain chain(steps[first], precision);
  std::size_t end = first;
  while (end < steps.size() && can_chain(steps[end], precision) && chain.join(steps[end])) ++end;
  chain.write(code, end);
  return end;
}

}  // namespace tanml::autodiff::detail::cpu::x86
