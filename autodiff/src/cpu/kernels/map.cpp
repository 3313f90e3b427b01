#include <array>
#include <type_traits>
#include <utility>

#include "tanml/autodiff/backend/scalar.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/map.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "cpu/kernels/functions-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE {
namespace {

/// Returns void for an operation that is too rare to have a line here. It then runs lane by lane.
template <class T, Op Operation>
HWY_INLINE auto apply([[maybe_unused]] Vector<T> a, [[maybe_unused]] Vector<T> b,
                      [[maybe_unused]] Vector<T> c) {
  [[maybe_unused]] const auto zero = hn::Zero(Tag<T>());
  [[maybe_unused]] const auto one = hn::Set(Tag<T>(), 1);
  // clang-format off
  if constexpr (Operation == Op::identity) return a;
  if constexpr (Operation == Op::negate) return hn::Neg(a);
  if constexpr (Operation == Op::sqrt) return hn::Sqrt(a);
  if constexpr (Operation == Op::exp) return full_exp<T>(a);
  if constexpr (Operation == Op::log) return full_log<T>(a);
  if constexpr (Operation == Op::log1p) return full_log1p<T>(a);
  if constexpr (Operation == Op::erf) return full_erf<T>(a);
  if constexpr (Operation == Op::abs) return hn::Abs(a);
  if constexpr (Operation == Op::floor) return hn::Floor(a);
  if constexpr (Operation == Op::relu) return relu(a);
  if constexpr (Operation == Op::tanh) return full_tanh<T>(a);
  if constexpr (Operation == Op::sigmoid) return hn::Div(one, hn::Add(one, full_exp<T>(hn::Neg(a))));
  if constexpr (Operation == Op::softplus) return hn::Add(relu(a), full_log1p<T>(full_exp<T>(hn::Neg(hn::Abs(a)))));
  if constexpr (Operation == Op::add) return hn::Add(a, b);
  if constexpr (Operation == Op::subtract) return hn::Sub(a, b);
  if constexpr (Operation == Op::multiply) return hn::Mul(a, b);
  if constexpr (Operation == Op::multiply_or_zero) return hn::IfThenZeroElse(hn::Or(hn::Eq(a, zero), hn::Eq(b, zero)), hn::Mul(a, b));
  if constexpr (Operation == Op::divide) return hn::Div(a, b);
  if constexpr (Operation == Op::maximum) return maximum(a, b);
  if constexpr (Operation == Op::minimum) return minimum(a, b);
  if constexpr (Operation == Op::less) return hn::IfThenElseZero(hn::Lt(a, b), one);
  if constexpr (Operation == Op::less_equal) return hn::IfThenElseZero(hn::Le(a, b), one);
  if constexpr (Operation == Op::equal) return hn::IfThenElseZero(hn::Eq(a, b), one);
  if constexpr (Operation == Op::attains) return hn::IfThenElse(hn::IsNaN(b), b, hn::IfThenElseZero(hn::Eq(a, b), one));
  if constexpr (Operation == Op::gate) return gate(a, b);
  if constexpr (Operation == Op::sigmoid_slope) return sigmoid_slope<T>(a, b);
  if constexpr (Operation == Op::tanh_slope) return tanh_slope<T>(a, b);
  if constexpr (Operation == Op::select) return hn::IfThenElse(hn::Eq(a, zero), c, b);
  if constexpr (Operation == Op::multiply_add) return hn::MulAdd(a, b, c);
  if constexpr (Operation == Op::multiply_subtract) return hn::MulSub(a, b, c);
  if constexpr (Operation == Op::subtract_product) return hn::NegMulAdd(a, b, c);
  // clang-format on
}

template <class T, Op Operation, Splats Mask>
HWY_INLINE void compute_line(const T* a, const T* b, const T* c, T* out) {
  TANML_UNROLL_PARTS
  for (std::size_t part = 0; part < vectors_per_line<T>; ++part) {
    const auto x = load<(Mask & 1) != 0>(a, part);
    const auto y = arity(Operation) > 1 ? load<(Mask & 2) != 0>(b, part) : x;
    const auto z = arity(Operation) > 2 ? load<(Mask & 4) != 0>(c, part) : x;
    store(apply<T, Operation>(x, y, z), out, part);
  }
}

template <class T, Op Operation, Splats Mask>
HWY_INLINE Line<T> compute_past_tail(const T* a, const T* b, const T* c) {
  Line<T> line;
  compute_line<T, Operation, Mask>(a, b, c, line.data());
  return line;
}

template <class T, Op Operation, Splats Mask>
void map(const Step& step, Place place) {
  Cursor<T> out(step.out, place, 1);
  Cursor<T> first(step.in[0], place, 1);
  Cursor<T> second(step.in[1], place, 1);
  Cursor<T> third(step.in[2], place, 1);
  const std::size_t tail = step.tail;
  const std::size_t whole_lines = step.extent[2] - (tail > 0 ? 1 : 0);
  for (std::size_t rows = step.extent[1];;) {
    T* to = out.at;
    const T* a = first.at;
    const T* b = second.at;
    const T* c = third.at;
    for (std::size_t lines = whole_lines; lines > 0; --lines) {
      compute_line<T, Operation, Mask>(a, b, c, to);
      to += out.inner;
      a += first.inner;
      b += second.inner;
      c += third.inner;
    }
    if (tail > 0) copy_part_of_line(compute_past_tail<T, Operation, Mask>(a, b, c).data(), to, tail);
    if (--rows == 0) return;
    out.at += out.outer;
    first.at += first.outer;
    second.at += second.outer;
    third.at += third.outer;
  }
}

/// The formula of the operation's row, a lane at a time.
template <class T>
void map_lane_by_lane(const Step& step, Place place) {
  const std::size_t operands = arity(step.op);
  for (std::size_t row = 0; row < step.extent[1]; ++row) {
    for (std::size_t line = 0; line < step.extent[2]; ++line) {
      const auto start = [&](const Port& port) {
        return port.at<T>(place) + row * port.strides[1] + line * port.strides[2];
      };
      // The formula is a call, across which the compiler would work out every address again.
      const std::array<const T*, 3> in{start(step.in[0]), start(step.in[1]), start(step.in[2])};
      T* out = start(step.out);
      const std::size_t lanes = line + 1 == step.extent[2] && step.tail > 0 ? step.tail : line_size<T>;
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const auto input = [&](std::size_t i) {
          return i < operands ? in[i][step.in[i].splat ? 0 : lane] : 0;
        };
        out[lane] = formulas::apply(step.op, input(0), input(1), input(2), step.argument);
      }
    }
  }
}

constexpr std::size_t masks = 8;

template <class T, Op Operation, Splats Mask>
constexpr Kernel entry() {
  using V = Vector<T>;
  constexpr bool vectorised = !std::is_void_v<decltype(apply<T, Operation>(V(), V(), V()))>;
  // The compiler computes what is the same in every lane once, so only a copy has nothing but splats.
  constexpr bool occurs = Mask + (Operation == Op::identity ? 0 : 1) < 1U << arity(Operation);
  if constexpr (vectorised && occurs) return &map<T, Operation, Mask>;
  return &map_lane_by_lane<T>;
}

template <class T, std::size_t... Index>
Kernel find_in_table(std::size_t index, std::index_sequence<Index...> /*all*/) {
  static constexpr std::array<Kernel, sizeof...(Index)> table{
      entry<T, static_cast<Op>(Index / masks), Index % masks>()...};
  return table.at(index);
}

}  // namespace

Kernel map_kernel(Precision precision, Op op, Splats splats) {
  const std::size_t index = static_cast<std::size_t>(op) * masks + splats;
  constexpr auto all = std::make_index_sequence<elementwise_op_count * masks>();
  return precision == Precision::float32 ? find_in_table<float>(index, all)
                                         : find_in_table<double>(index, all);
}

}  // namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
TANML_EXPORT_FINDER(map_kernel)
#endif
