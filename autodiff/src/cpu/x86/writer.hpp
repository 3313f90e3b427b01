// Writes AVX-512 loops over lines. One vector register holds one line.
#pragma once

#include <xbyak/xbyak.h>

#include <array>
#include <span>

#include "cpu/kernels/step.hpp"

namespace tanml::autodiff::detail::cpu::x86 {

using Xbyak::Opmask;
/// A register of any width.
using Vector = Xbyak::Xmm;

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
  static constexpr std::size_t zeros = 31;

  explicit Writer(Precision precision);

  /// Starts and ends a Kernel for tiles of so many tasks. If they fit, it computes only the first half of
  /// each line, which some processors do twice as fast.
  void begin_kernel(std::size_t tasks);
  void end_kernel();
  /// Before a kernel begins, hands one tile over to an earlier kernel.
  void divert(std::size_t tile, std::size_t position);

  std::size_t lanes() const { return line_bytes / scalar_bytes_; }
  std::size_t tasks() const { return tasks_; }
  Vector vector(std::size_t index) const {
    return fit_half(tasks_) ? half_of(index) : Vector(Xbyak::Operand::ZMM, static_cast<int>(index));
  }
  static Vector half_of(std::size_t index) { return {Xbyak::Operand::YMM, static_cast<int>(index)}; }
  /// Whether so many scalars fill no more than half a line.
  bool fit_half(std::size_t scalars) const { return 2 * scalars * scalar_bytes_ <= line_bytes; }

  /// Points the general register of this number at the port's place.
  Stream open(const Port& port, std::size_t number);
  /// Sets the mask of the lanes that a step's last line stores.
  void set_tail(std::size_t scalars);

  /// Where a stream is, so many steps further along each of the port's first two loops.
  Xbyak::RegExp at(const Stream& stream, std::size_t first = 0, std::size_t second = 0) const;
  /// That place as the last operand of an instruction, which takes a splat as well as a line.
  Xbyak::Address operand(const Stream& stream, std::size_t first = 0, std::size_t second = 0) const;
  void load(const Vector& to, const Stream& stream, std::size_t first = 0, std::size_t second = 0);
  void store(const Vector& from, const Xbyak::RegExp& to, bool tail_only);
  void clear(const Vector& x) { vpxord(x, x, x); }

  /// Whether compute can do the operation.
  static bool computes(Op op);
  /// `out` is none of the operands. The bits are those of the compiled kernels.
  void compute(Op op, const Vector& out, const Vector& a, const Vector& b, const Vector& c);
  void add_to(const Vector& total, const Xbyak::Operand& term);
  void add_product_to(const Vector& total, const Vector& a, const Xbyak::Operand& b);
  void rectify(const Vector& x);
  void gate(const Vector& open, const Vector& x);
  /// Two lines exchange bit b of their number with that of the lane's: the first is permuted by order 2b, and
  /// the second by order 2b + 1.
  void load_exchange(const Vector& to, std::size_t order);
  void permute(const Vector& own, const Vector& order, const Vector& other);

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
    dec(counter);
    jump_back(Flag::not_zero, top);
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
  /// These lie at the start of the code, and from its second line on, the orders of exchanges.
  enum class Number { one, sign_bit };
  enum class Flag : std::uint8_t { zero = 0x84, not_zero = 0x85 };
  using Offsets = std::array<std::ptrdiff_t, most_streams>;

  static Offsets offsets_of(std::span<const Stream> streams);
  /// Moves the pointers so that the streams have these offsets, and stay where they are.
  void move_pointers(std::span<Stream> streams, const Offsets& offsets);
  void jump_back(Flag condition, std::size_t position);
  void compare(const Opmask& result, const Vector& a, const Vector& b, std::uint8_t predicate);
  void blend(const Vector& out, const Vector& unset, const Vector& set);
  void broadcast(const Vector& out, const Xbyak::Address& from);
  /// Makes the instruction just written, which reads `[rip]`, read this position of the code.
  void aim_at(std::size_t position);
  void fill(const Vector& out, Number number);

  const std::array<Xbyak::Reg32, 3> counters_{edi, ebx, ebp};
  std::size_t depth_ = 0;
  std::size_t tasks_ = 0;
  bool single_;
  std::size_t scalar_bytes_;
};

}  // namespace tanml::autodiff::detail::cpu::x86
