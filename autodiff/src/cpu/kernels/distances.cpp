// Finishes squared distances that came from a product, and recomputes those that cancelled.
#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/distances.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "cpu/kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE auto cancelled(Vector<T> distance, Vector<T> norm) {
  return hn::Not(hn::Gt(distance, hn::Mul(norm, hn::Set(Tag<T>(), static_cast<T>(cancellation_ratio)))));
}

/// One distance for each of a vector's tasks.
template <class T, bool Splat>
Vector<T> distances_of_tasks(const T* a, std::size_t a_step, const T* b, std::size_t b_step,
                             std::size_t terms, std::size_t part) {
  auto total = hn::Zero(Tag<T>());
  for (; terms > 0; --terms, a += a_step, b += b_step) {
    const auto difference = hn::Sub(load<false>(a, part), load<Splat>(b, part));
    total = hn::MulAdd(difference, difference, total);
  }
  return total;
}

template <class T>
void finish_for_tasks(const Step& step, Place place) {
  const auto& [partial, norms, a, b] = step.in;
  const auto exact = b.splat ? distances_of_tasks<T, true> : distances_of_tasks<T, false>;
  for (std::size_t part = 0; part < vectors_per_line<T>; ++part) {
    const auto real = first_lanes<T>(step.tasks - place.tile * line_size<T>, part);
    for (std::size_t i = 0; i < step.extent[0]; ++i) {
      const auto norm = load<false>(element<T>(norms, place, i, 0), part);
      for (std::size_t j = 0; j < step.extent[1]; ++j) {
        auto distance = hn::Add(load<false>(element<T>(partial, place, i, j), part), norm);
        if (const auto redo = hn::And(cancelled<T>(distance, norm), real); !hn::AllFalse(Tag<T>(), redo)) {
          const auto again = exact(element<T>(a, place, i, 0), a.strides[2], element<T>(b, place, 0, j),
                                   b.strides[2], step.extent[2], part);
          distance = hn::IfThenElse(redo, again, distance);
        }
        store(distance, element<T>(step.out, place, i, j), part);
      }
    }
  }
}

template <class T>
T distance_of_rows(const T* a, std::size_t a_step, const T* b, std::size_t b_step, std::size_t terms) {
  auto totals = hn::Zero(Tag<T>());
  for (; a_step == 1 && b_step == 1 && terms >= vector_size<T>; terms -= vector_size<T>) {
    const auto difference = hn::Sub(load<false>(a, 0), load<false>(b, 0));
    totals = hn::MulAdd(difference, difference, totals);
    a += vector_size<T>;
    b += vector_size<T>;
  }
  T total = hn::GetLane(hn::SumOfLanes(Tag<T>(), totals));
  for (; terms > 0; --terms, a += a_step, b += b_step) total += (*a - *b) * (*a - *b);
  return total;
}

/// Replaces those of row i's distances from column `first` on that the mask names.
template <class T>
HWY_INLINE void recompute(const Step& step, Place place, std::size_t i, std::size_t first,
                          hn::Mask<Tag<T>> redo) {
  const auto& [partial, norms, a, b] = step.in;
  const T norm = *element<T>(norms, place, i, 0);
  const T* own = element<T>(a, place, i, 0);
  T* out = element<T>(step.out, place, i, 0);
  for (std::intptr_t lane = 0; (lane = hn::FindFirstTrue(Tag<T>(), redo)) >= 0;) {
    const T* other = element<T>(b, place, 0, first + lane);
    const bool itself = other == own && a.strides[2] == b.strides[2] && std::isfinite(norm);
    out[first + lane] = itself ? 0 : distance_of_rows(own, a.strides[2], other, b.strides[2], step.extent[2]);
    redo = hn::AndNot(first_lanes<T>(lane + 1, 0), redo);
  }
}

template <class T>
void finish_shared(const Step& step, Place place) {
  const std::size_t columns = step.extent[1];
  const std::size_t apart = step.in[0].strides[1];
  for (std::size_t i = 0; i < step.extent[0]; ++i) {
    const auto norm = hn::Set(Tag<T>(), *element<T>(step.in[1], place, i, 0));
    const T* from = element<T>(step.in[0], place, i, 0);
    T* out = element<T>(step.out, place, i, 0);
    if (apart != 1) {
      for (std::size_t j = 0; j < columns; ++j) out[j] = from[j * apart];
      from = out;
    }
    std::size_t first = 0;
    for (; first + vector_size<T> <= columns; first += vector_size<T>) {
      const auto distances = hn::Add(load<false>(from + first, 0), norm);
      store(distances, out + first, 0);
      const auto redo = cancelled<T>(distances, norm);
      if (!hn::AllFalse(Tag<T>(), redo)) recompute<T>(step, place, i, first, redo);
    }
    if (first == columns) continue;
    const auto distances = hn::Add(load_past_tail(from + first, columns - first), norm);
    store_first(distances, out + first, columns - first);
    const auto redo = hn::And(cancelled<T>(distances, norm), first_lanes<T>(columns - first, 0));
    if (!hn::AllFalse(Tag<T>(), redo)) recompute<T>(step, place, i, first, redo);
  }
}

}  // namespace

Kernel distances_kernel(Precision precision, bool per_task) {
  if (precision == Precision::float32) return per_task ? &finish_for_tasks<float> : &finish_shared<float>;
  return per_task ? &finish_for_tasks<double> : &finish_shared<double>;
}

}  // namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
TANML_EXPORT_FINDER(distances_kernel)
#endif
