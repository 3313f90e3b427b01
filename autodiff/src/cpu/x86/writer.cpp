#include "cpu/x86/writer.hpp"

#include <algorithm>
#include <bit>

namespace tanml::autodiff::detail::cpu::x86 {
namespace {

// The predicates of a comparison. Those with "not" hold for a NaN too.
constexpr std::uint8_t is_equal = 0x00;
constexpr std::uint8_t is_unordered = 0x03;
constexpr std::uint8_t is_not_equal = 0x04;
constexpr std::uint8_t is_less = 0x11;
constexpr std::uint8_t is_less_or_equal = 0x12;
constexpr std::uint8_t is_not_less = 0x15;
constexpr std::uint8_t is_not_greater = 0x1a;

using Register = Xbyak::Operand;

// A kernel's Place comes in rsi and rdx.
constexpr std::array<int, Writer::most_streams> pointer_registers{
    Register::RAX, Register::RCX, Register::R8,  Register::R9,  Register::R10,
    Register::R11, Register::R12, Register::R13, Register::R14, Register::R15};
constexpr std::array callers_registers{Register::RBX, Register::RBP, Register::R12,
                                       Register::R13, Register::R14, Register::R15};

constexpr std::size_t first_capacity = 1 << 16;

}  // namespace

/// The instruction for the writer's precision.
#define TANML_PACKED(name, ...) (single_ ? name##ps(__VA_ARGS__) : name##pd(__VA_ARGS__))

Writer::Writer(Precision precision)
    : CodeGenerator(first_capacity, Xbyak::AutoGrow),
      single_(precision == Precision::float32),
      scalar_bytes_(scalar_bytes(precision)) {
  // In the order of Number.
  for (const double value : {1.0, -0.0})
    dq(single_ ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
               : std::bit_cast<std::uint64_t>(value));
  while (getSize() < line_bytes) db(0);
  for (std::size_t bit = 1; bit < lanes(); bit *= 2) {
    for (const std::size_t own : {std::size_t{0}, bit}) {
      for (std::size_t lane = 0; lane < lanes(); ++lane)
        db((lane & bit) == own ? lane : lanes() + (lane ^ bit), scalar_bytes_);
    }
  }
}

void Writer::begin_kernel(std::size_t tasks) {
  tasks_ = tasks;
  for (const int saved : callers_registers) push(Xbyak::Reg64(saved));
  clear(vector(zeros));
}

void Writer::divert(std::size_t tile, std::size_t position) {
  cmp(rsi, static_cast<std::uint32_t>(tile));
  jump_back(Flag::zero, position);
}

void Writer::end_kernel() {
  std::for_each(callers_registers.rbegin(), callers_registers.rend(),
                [&](int saved) { pop(Xbyak::Reg64(saved)); });
  vzeroupper();
  ret();
}

Stream Writer::open(const Port& port, std::size_t number) {
  const Xbyak::Reg64 pointer(pointer_registers.at(number));
  mov(pointer, reinterpret_cast<std::uintptr_t>(port.base));
  if (port.step > 0) {
    imul(rdi, port.scratch ? rdx : rsi, static_cast<int>(port.step));
    add(pointer, rdi);
  }
  return {.port = &port, .pointer = pointer};
}

void Writer::set_tail(std::size_t scalars) {
  if (scalars == 0) return;
  mov(edi, (1U << scalars) - 1);
  kmovw(k7, edi);
}

Xbyak::RegExp Writer::at(const Stream& stream, std::size_t first, std::size_t second) const {
  const auto& strides = stream.port->strides;
  return stream.pointer + (stream.offset + (first * strides[0] + second * strides[1]) * scalar_bytes_);
}

Xbyak::Address Writer::operand(const Stream& stream, std::size_t first, std::size_t second) const {
  return (stream.port->splat ? ptr_b : ptr)[at(stream, first, second)];
}

void Writer::load(const Vector& to, const Stream& stream, std::size_t first, std::size_t second) {
  const Xbyak::Address from = ptr[at(stream, first, second)];
  if (!stream.port->splat) return vmovups(to, from);
  broadcast(to, from);
}

void Writer::store(const Vector& from, const Xbyak::RegExp& to, bool tail_only) {
  TANML_PACKED(vmovu, ptr[to], tail_only ? from | k7 : from);
}

void Writer::advance(std::span<Stream> streams, std::size_t loop, std::ptrdiff_t steps) const {
  for (Stream& stream : streams)
    stream.offset += steps * static_cast<std::ptrdiff_t>(stream.port->strides[loop] * scalar_bytes_);
}

Writer::Offsets Writer::offsets_of(std::span<const Stream> streams) {
  Offsets offsets{};
  std::ranges::transform(streams, offsets.begin(), &Stream::offset);
  return offsets;
}

void Writer::move_pointers(std::span<Stream> streams, const Offsets& offsets) {
  for (std::size_t i = 0; i < streams.size(); ++i) {
    const std::ptrdiff_t distance = streams[i].offset - offsets[i];
    if (distance != 0) add(streams[i].pointer, static_cast<std::uint32_t>(distance));
    streams[i].offset = offsets[i];
  }
}

/// Xbyak's labels would cost more than all the rest of a short loop.
void Writer::jump_back(Flag condition, std::size_t position) {
  db(0x0f);
  db(static_cast<int>(condition));
  dd(static_cast<std::uint32_t>(position - (getSize() + sizeof(std::uint32_t))));
}

void Writer::compare(const Opmask& result, const Vector& a, const Vector& b, std::uint8_t predicate) {
  TANML_PACKED(vcmp, result, a, b, predicate);
}

/// Chooses by k1.
void Writer::blend(const Vector& out, const Vector& unset, const Vector& set) {
  TANML_PACKED(vblendm, out | k1, unset, set);
}

void Writer::broadcast(const Vector& out, const Xbyak::Address& from) {
  single_ ? vpbroadcastd(out, from) : vpbroadcastq(out, from);
}

/// The instruction ends with the distance from its end.
void Writer::aim_at(std::size_t position) {
  constexpr std::size_t distance_bytes = 4;
  rewrite(getSize() - distance_bytes, position - getSize(), distance_bytes);
}

void Writer::fill(const Vector& out, Number number) {
  broadcast(out, ptr[rip + 0]);
  aim_at(static_cast<std::size_t>(number) * sizeof(double));
}

void Writer::load_exchange(const Vector& to, std::size_t order) {
  vmovups(to, ptr[rip + 0]);
  aim_at((1 + order) * line_bytes);
}

void Writer::permute(const Vector& own, const Vector& order, const Vector& other) {
  TANML_PACKED(vpermt2, own, order, other);
}

void Writer::add_to(const Vector& total, const Xbyak::Operand& term) {
  TANML_PACKED(vadd, total, total, term);
}

void Writer::add_product_to(const Vector& total, const Vector& a, const Xbyak::Operand& b) {
  TANML_PACKED(vfmadd231, total, a, b);
}

/// Given a NaN or two zeros, the instruction returns its last operand.
void Writer::rectify(const Vector& x) { TANML_PACKED(vmax, x, vector(zeros), x); }

void Writer::gate(const Vector& open, const Vector& x) {
  compare(k1, open, vector(zeros), is_not_greater);
  compare(k1 | k1, x, vector(zeros), is_not_equal);
  blend(x, x, open);
}

bool Writer::computes(Op op) {
  constexpr std::array known{Op::identity,
                             Op::negate,
                             Op::abs,
                             Op::sqrt,
                             Op::relu,
                             Op::add,
                             Op::subtract,
                             Op::multiply,
                             Op::multiply_or_zero,
                             Op::divide,
                             Op::maximum,
                             Op::minimum,
                             Op::less,
                             Op::less_equal,
                             Op::equal,
                             Op::gate,
                             Op::select,
                             Op::multiply_add,
                             Op::multiply_subtract,
                             Op::subtract_product};
  return std::ranges::find(known, op) != known.end();
}

void Writer::compute(Op op, const Vector& out, const Vector& a, const Vector& b, const Vector& c) {
  const Vector zero = vector(zeros);
  const auto one_if = [&](std::uint8_t predicate) {
    compare(k1, a, b, predicate);
    fill(out | k1 | T_z, Number::one);
  };
  const auto b_if_less_or_nan = [&](const Vector& left, const Vector& right) {
    compare(k1, left, right, is_less);
    compare(k2, b, b, is_unordered);
    korw(k1, k1, k2);
    blend(out, a, b);
  };
  // clang-format off
  switch (op) {
    case Op::negate: fill(out, Number::sign_bit); return vxorps(out, out, a);
    case Op::abs: fill(out, Number::sign_bit); return vandnps(out, out, a);
    case Op::sqrt: return TANML_PACKED(vsqrt, out, a);
    case Op::relu: compare(k1, a, zero, is_not_less); return blend(out, zero, a);
    case Op::add: return TANML_PACKED(vadd, out, a, b);
    case Op::subtract: return TANML_PACKED(vsub, out, a, b);
    case Op::multiply: return TANML_PACKED(vmul, out, a, b);
    case Op::multiply_or_zero:
      compare(k1, a, zero, is_not_equal);
      compare(k1 | k1, b, zero, is_not_equal);
      return TANML_PACKED(vmul, out | k1 | T_z, a, b);
    case Op::divide: return TANML_PACKED(vdiv, out, a, b);
    case Op::maximum: return b_if_less_or_nan(a, b);
    case Op::minimum: return b_if_less_or_nan(b, a);
    case Op::less: return one_if(is_less);
    case Op::less_equal: return one_if(is_less_or_equal);
    case Op::equal: return one_if(is_equal);
    case Op::gate: vmovaps(out, b); return gate(a, out);
    case Op::select: compare(k1, a, zero, is_equal); return blend(out, b, c);
    case Op::multiply_add: vmovaps(out, c); return TANML_PACKED(vfmadd231, out, a, b);
    case Op::multiply_subtract: vmovaps(out, c); return TANML_PACKED(vfmsub231, out, a, b);
    case Op::subtract_product: vmovaps(out, c); return TANML_PACKED(vfnmadd231, out, a, b);
    default: return vmovaps(out, a);
  }
  // clang-format on
}

#undef TANML_PACKED

}  // namespace tanml::autodiff::detail::cpu::x86
