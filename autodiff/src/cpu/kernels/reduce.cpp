#include <array>
#include <limits>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/reduce.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "cpu/kernels/squares-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE {
namespace {

template <class T, Reduction How, Splats Mask>
struct Reducer {
  using V = Vector<T>;
  using Totals = std::array<V, vectors_per_line<T>>;

  static HWY_INLINE V neutral() {
    constexpr T infinity = std::numeric_limits<T>::infinity();
    return hn::Set(Tag<T>(), How == Reduction::max ? -infinity : How == Reduction::min ? infinity : 0);
  }

  static HWY_INLINE V merge(V a, V b) {
    return How == Reduction::max ? maximum(a, b) : How == Reduction::min ? minimum(a, b) : hn::Add(a, b);
  }

  static HWY_INLINE V take(V total, const T* a, const T* b, std::size_t part) {
    const V x = load<(Mask & 1) != 0>(a, part);
    return How == Reduction::dot ? hn::MulAdd(x, load<(Mask & 2) != 0>(b, part), total) : merge(total, x);
  }

  static HWY_INLINE V take_past_tail(V total, const T* a, const T* b, std::size_t part, std::size_t tail) {
    return hn::IfThenElse(first_lanes<T>(tail, part), take(total, a, b, part), total);
  }

  static HWY_INLINE void take_line(Totals& totals, const T* a, const T* b) {
    TANML_UNROLL_PARTS
    for (std::size_t part = 0; part < totals.size(); ++part) totals[part] = take(totals[part], a, b, part);
  }

  static HWY_INLINE Totals neutral_line() {
    Totals totals{};
    TANML_UNROLL_PARTS
    for (V& total : totals) total = neutral();
    return totals;
  }

  /// Reduces so many lines, and leaves `a` and `b` after the last.
  static HWY_INLINE Totals run(const T*& a, std::size_t a_step, const T*& b, std::size_t b_step,
                               std::size_t count) {
    constexpr std::size_t ways = (vectors_per_line < T >> 2) ? 1 : reduction_ways;
    Totals totals = neutral_line();
    if (count >= least_for_ways) {
      std::array<Totals, ways> several{};
      TANML_UNROLL
      for (Totals& way : several) way = neutral_line();
      for (; count >= ways; count -= ways) {
        TANML_UNROLL
        for (std::size_t way = 0; way < ways; ++way, a += a_step, b += b_step) take_line(several[way], a, b);
      }
      TANML_UNROLL
      for (const Totals& way : several) {
        TANML_UNROLL_PARTS
        for (std::size_t part = 0; part < totals.size(); ++part)
          totals[part] = merge(totals[part], way[part]);
      }
    }
    for (; count > 0; --count, a += a_step, b += b_step) take_line(totals, a, b);
    return totals;
  }

  static HWY_INLINE T extreme_of_lanes(V total) {
    const Tag<T> d;
    if (!hn::AllFalse(d, hn::IsNaN(total))) return std::numeric_limits<T>::quiet_NaN();
    return hn::GetLane(How == Reduction::max ? hn::MaxOfLanes(d, total) : hn::MinOfLanes(d, total));
  }
};

template <class T, Reduction How, Splats Mask>
void reduce_in_lanes(const Step& step, Place place) {
  Cursor<T> out(step.out, place, 1);
  Cursor<T> first(step.in[0], place, 1);
  Cursor<T> second(step.in[1], place, 1);
  const std::size_t tail = step.tail;
  const std::size_t count = step.extent[2];
  for (std::size_t left = step.extent[1]; left > 0; --left) {
    const T* a = first.at;
    const T* b = second.at;
    const auto totals = Reducer<T, How, Mask>::run(a, first.inner, b, second.inner, count);
    Line<T> last;
    const bool partial = tail > 0 && left == 1;
    TANML_UNROLL_PARTS
    for (std::size_t part = 0; part < totals.size(); ++part)
      store(totals[part], partial ? last.data() : out.at, part);
    if (partial) copy_part_of_line(last.data(), out.at, tail);
    out.at += out.outer;
    first.at += first.outer;
    second.at += second.outer;
  }
}

template <class T, Reduction How, Splats Mask>
void reduce_across_lanes(const Step& step, Place place) {
  using R = Reducer<T, How, Mask>;
  Cursor<T> out(step.out, place, 1);
  Cursor<T> first(step.in[0], place, 1);
  Cursor<T> second(step.in[1], place, 1);
  const std::size_t tail = step.tail;
  const std::size_t count = step.extent[2] - (tail > 0 ? 1 : 0);
  const auto next_row = [&]() HWY_ATTR __attribute__((always_inline)) {
    const T* a = std::exchange(first.at, first.at + first.outer);
    const T* b = std::exchange(second.at, second.at + second.outer);
    auto totals = R::run(a, first.inner, b, second.inner, count);
    TANML_UNROLL_PARTS
    for (std::size_t part = 0; part < totals.size(); ++part) {
      if (tail > 0) totals[part] = R::take_past_tail(totals[part], a, b, part, tail);
      if (part > 0) totals[0] = R::merge(totals[0], totals[part]);
    }
    return totals[0];
  };
  std::size_t left = step.extent[1];
  if constexpr (How == Reduction::sum || How == Reduction::dot) {
    // Several short rows share the shuffles. Each adds its lanes in one order, wherever it falls among them.
    for (; left > 0; left -= HWY_MIN(left, block_size<T>), out.at += block_size<T> * out.outer) {
      Square<T> square{};
      TANML_UNROLL
      for (std::size_t i = 0; i < square.size(); ++i) square[i] = i < left ? next_row() : R::neutral();
      std::array<T, block_size<T>> sums;
      const bool whole = left >= sums.size() && out.outer == 1;
      store_sums_of_lanes<T>(square, whole ? out.at : sums.data());
      for (std::size_t i = 0; !whole && i < HWY_MIN(left, sums.size()); ++i) out.at[i * out.outer] = sums[i];
    }
  } else {
    for (; left > 0; --left, out.at += out.outer) *out.at = R::extreme_of_lanes(next_row());
  }
}

template <class T, Reduction How, Splats Mask, bool AcrossLanes>
void reduce(const Step& step, Place place) {
  if constexpr (AcrossLanes) {
    reduce_across_lanes<T, How, Mask>(step, place);
  } else {
    reduce_in_lanes<T, How, Mask>(step, place);
  }
}

template <class T, bool AcrossLanes>
Kernel find(Reduction how, Splats splats) {
  constexpr std::array<Kernel, 10> table{
      &reduce<T, Reduction::sum, 0, AcrossLanes>, &reduce<T, Reduction::sum, 1, AcrossLanes>,
      &reduce<T, Reduction::max, 0, AcrossLanes>, &reduce<T, Reduction::max, 1, AcrossLanes>,
      &reduce<T, Reduction::min, 0, AcrossLanes>, &reduce<T, Reduction::min, 1, AcrossLanes>,
      &reduce<T, Reduction::dot, 0, AcrossLanes>, &reduce<T, Reduction::dot, 1, AcrossLanes>,
      &reduce<T, Reduction::dot, 2, AcrossLanes>, &reduce<T, Reduction::dot, 3, AcrossLanes>};
  return table.at(2 * static_cast<std::size_t>(how) + splats);
}

}  // namespace

Kernel reduce_kernel(Precision precision, bool across_lanes, Reduction how, Splats splats) {
  if (precision == Precision::float32)
    return across_lanes ? find<float, true>(how, splats) : find<float, false>(how, splats);
  return across_lanes ? find<double, true>(how, splats) : find<double, false>(how, splats);
}

}  // namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
TANML_EXPORT_FINDER(reduce_kernel)
#endif
