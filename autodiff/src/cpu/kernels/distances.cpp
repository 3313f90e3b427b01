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

template <class T>
void finish_shared(const Step& step, Place place) {
  const auto& [partial, norms, a, b] = step.in;
  const std::size_t columns = step.extent[1];
  for (std::size_t i = 0; i < step.extent[0]; ++i) {
    const T norm = *element<T>(norms, place, i, 0);
    const T* own = element<T>(a, place, i, 0);
    const T* from = element<T>(partial, place, i, 0);
    T* out = element<T>(step.out, place, i, 0);
    for (std::size_t first = 0; first < columns; first += vector_size<T>) {
      if (first + vector_size<T> <= columns && partial.strides[1] == 1) {
        const auto distances = hn::Add(load<false>(from + first, 0), hn::Set(Tag<T>(), norm));
        store(distances, out + first, 0);
        if (hn::AllFalse(Tag<T>(), cancelled<T>(distances, hn::Set(Tag<T>(), norm)))) continue;
      }
      for (std::size_t j = first; j < std::min(columns, first + vector_size<T>); ++j) {
        out[j] = from[j * partial.strides[1]] + norm;
        if (out[j] > norm * static_cast<T>(cancellation_ratio)) continue;
        const T* other = element<T>(b, place, 0, j);
        const bool itself = other == own && a.strides[2] == b.strides[2] && std::isfinite(norm);
        out[j] = itself ? 0 : distance_of_rows(own, a.strides[2], other, b.strides[2], step.extent[2]);
      }
    }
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
