// Writes AVX-512 loops over lines. One vector register holds one line.
#pragma once

#include <xbyak/xbyak.h>

#include <array>
#include <span>

#include "cpu/kernels/step.hpp"

namespace tanml::autodiff::detail::cpu::x86 {

using Xbyak::Opmask;
using Xbyak::Zmm;

/// A port as the loops move through it. What is known as the code is written stays in `offset`, so that
/// unrolled turns move no register.
struct Stream {
  const Port* port = nullptr;
  Xbyak::Reg64 pointer{};
  std::ptrdiff_t offset = 0;  ///< In bytes.
};

/// A turn of a loop is so many steps along one of the ports' loops.
struct Turns {
  std::size_t loop = 0;
  std::size_t count = 1;
  std::size_t steps = 1;
  std::size_t unrolled = 1;
};

class Writer : public Xbyak::CodeGenerator {
 public:
  /// The general registers that are left for streams.
  static constexpr std::size_t most_streams = 10;
  /// Holds zeros throughout, so there are 31 for other uses.
  static constexpr int zeros = 31;

  explicit Writer(Precision precision);

  /// Starts and ends a Kernel. The first gives its position in the code.
  std::size_t begin_kernel();
  void end_kernel();

  /// Points the general register of this number at the port's place.
  Stream open(const Port& port, std::size_t number);
  /// Sets the mask of the lanes that a step's last line stores.
  void set_tail(std::size_t scalars);

  /// Where a stream is, so many steps further along each of the port's first two loops.
  Xbyak::RegExp at(const Stream& stream, std::size_t first = 0, std::size_t second = 0) const;
  /// That place as the last operand of an instruction, which takes a splat as well as a line.
  Xbyak::Address operand(const Stream& stream, std::size_t first = 0, std::size_t second = 0) const;
  void load(const Zmm& to, const Stream& stream, std::size_t first = 0, std::size_t second = 0);
  void store(const Zmm& from, const Xbyak::RegExp& to, bool tail_only);
  void clear(const Zmm& vector) { vpxord(vector, vector, vector); }

  /// Whether compute can do the operation.
  static bool computes(Op op);
  /// `out` is none of the operands. The bits are those of the portable kernels.
  void compute(Op op, const Zmm& out, const Zmm& a, const Zmm& b, const Zmm& c);
  void add_to(const Zmm& total, const Xbyak::Operand& term);
  void add_product_to(const Zmm& total, const Zmm& a, const Xbyak::Operand& b);
  void rectify(const Zmm& x);
  void gate(const Zmm& open, const Zmm& x);

  void advance(std::span<Stream> streams, std::size_t loop, std::ptrdiff_t steps) const;

  /// Writes a loop around what `turn` writes, and leaves the streams past the last turn. Loops nest 3 deep.
  template <class Turn>
  void sweep(std::span<Stream> streams, const Turns& turns, const Turn& turn) {
    const auto write_turns = [&](std::size_t count) {
      for (; count > 0; --count) {
        turn();
        advance(streams, turns.loop, static_cast<std::ptrdiff_t>(turns.steps));
      }
    };
    const std::size_t rounds = turns.count / turns.unrolled;
    if (rounds < 2) return write_turns(turns.count);
    const Xbyak::Reg32 counter = counters_.at(depth_++);
    mov(counter, rounds);
    const Offsets at_top = offsets_of(streams);
    const std::size_t top = getSize();
    write_turns(turns.unrolled);
    move_pointers(streams, at_top);
    count_down(counter, top);
    --depth_;
    write_turns(turns.count % turns.unrolled);
  }

  /// The same, but leaves the streams where they were.
  template <class Turn>
  void repeat(std::span<Stream> streams, const Turns& turns, const Turn& turn) {
    sweep(streams, turns, turn);
    advance(streams, turns.loop, -static_cast<std::ptrdiff_t>(turns.count * turns.steps));
  }

 private:
  /// These lie at the start of the code.
  enum class Number { one, sign_bit };
  using Offsets = std::array<std::ptrdiff_t, most_streams>;

  static Offsets offsets_of(std::span<const Stream> streams);
  /// Moves the pointers so that the streams have these offsets, and stay where they are.
  void move_pointers(std::span<Stream> streams, const Offsets& offsets);
  void count_down(const Xbyak::Reg32& counter, std::size_t top);
  void compare(const Opmask& result, const Zmm& a, const Zmm& b, std::uint8_t predicate);
  void blend(const Zmm& out, const Zmm& unset, const Zmm& set);
  void fill(const Zmm& out, Number number);

  const std::array<Xbyak::Reg32, 3> counters_{edi, ebx, ebp};
  std::size_t depth_ = 0;
  bool single_;
  std::size_t scalar_bytes_;
};

}  // namespace tanml::autodiff::detail::cpu::x86
