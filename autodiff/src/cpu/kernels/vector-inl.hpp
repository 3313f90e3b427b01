// What the kernels share. Highway includes this once for each instruction set.
#if defined(TANML_CPU_KERNELS_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TANML_CPU_KERNELS_VECTOR_INL
#undef TANML_CPU_KERNELS_VECTOR_INL
#else
#define TANML_CPU_KERNELS_VECTOR_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstring>

#include "cpu/kernels/kernels.hpp"

#ifdef TANML_SANITIZE
// With a check on every access, unrolled kernels would take ten minutes to compile.
#define TANML_UNROLL
#define TANML_UNROLL_PARTS
#else
// Accumulators stay in registers only if the loops over them vanish.
#define TANML_UNROLL _Pragma("GCC unroll 32")
// The loop over a line's vectors, unless they are single numbers.
#define TANML_UNROLL_PARTS _Pragma("GCC unroll 2")
#endif

HWY_BEFORE_NAMESPACE();
namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t vector_registers = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;

template <class T>
using Tag = hn::ScalableTag<T>;

/// Arrays of these start with `{}`: on NEON, GCC cannot inline their constructor into that of `std::array`.
template <class T>
using Vector = hn::Vec<Tag<T>>;

template <class T>
constexpr std::size_t vector_size = hn::MaxLanes(Tag<T>());

template <class T>
constexpr std::size_t vectors_per_line = line_size<T> / vector_size<T>;

template <class T>
using Line = std::array<T, line_size<T>>;

/// Where an operand is at turns i and j of the first two loops.
template <class T>
HWY_INLINE T* element(const Port& port, Place place, std::size_t i, std::size_t j) {
  return port.at<T>(place) + i * port.strides[0] + j * port.strides[1];
}

/// One of the vectors of the line at `address`.
template <bool Splat, class T>
HWY_INLINE Vector<T> load(const T* address, std::size_t part) {
  if constexpr (Splat) return hn::Set(Tag<T>(), *address);
  return hn::LoadU(Tag<T>(), address + part * vector_size<T>);
}

template <class T>
HWY_INLINE void store(Vector<T> value, T* address, std::size_t part) {
  hn::StoreU(value, Tag<T>(), address + part * vector_size<T>);
}

/// The lanes of this part that are among a line's first `count`.
template <class T>
HWY_INLINE auto first_lanes(std::size_t count, std::size_t part) {
  const std::size_t begin = part * vector_size<T>;
  return hn::FirstN(Tag<T>(), count > begin ? HWY_MIN(count - begin, vector_size<T>) : 0);
}

/// A vector's first lanes, and zeros.
template <class T>
HWY_INLINE Vector<T> load_past_tail(const T* address, std::size_t count) {
  return hn::IfThenElseZero(first_lanes<T>(count, 0), load<false>(address, 0));
}

/// Copies fewer scalars than a line holds. Before AVX-512, some processors take far longer over a masked
/// store.
template <class T>
HWY_INLINE void copy_part_of_line(const T* from, T* to, std::size_t count) {
#if HWY_TARGET == HWY_AVX3
  hn::BlendedStore(load<false>(from, 0), hn::FirstN(Tag<T>(), count), Tag<T>(), to);
#else
  TANML_UNROLL
  for (std::size_t piece = line_size<T> / 2; piece > 0; piece /= 2) {
    if ((count & piece) == 0) continue;
    std::memcpy(to, from, piece * sizeof(T));
    from += piece;
    to += piece;
  }
#endif
}

/// Stores a vector's first lanes, which are fewer than all.
template <class T>
HWY_INLINE void store_first(Vector<T> value, T* to, std::size_t count) {
  Line<T> line;
  store(value, line.data(), 0);
  copy_part_of_line(line.data(), to, count);
}

/// Keeps the compiler from loading a vector again for each of its uses.
template <class V>
HWY_INLINE V in_register(V value) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  asm("" : "+v"(value.raw));
#endif
  return value;
}

/// A place in an operand and its strides, copied out of the step because a vector store may alias anything.
template <class T>
struct Cursor {
  HWY_INLINE Cursor(const Port& port, Place place, std::size_t outer_loop)
      : at(port.at<T>(place)), outer(port.strides[outer_loop]), inner(port.strides[outer_loop + 1]) {}

  T* at;
  std::size_t outer;
  std::size_t inner;
};

/// Unlike the hardware's maximum, this keeps a NaN from either side.
template <class V>
HWY_INLINE V maximum(V a, V b) {
  return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(b)), b, a);
}

template <class V>
HWY_INLINE V minimum(V a, V b) {
  return hn::IfThenElse(hn::Or(hn::Lt(b, a), hn::IsNaN(b)), b, a);
}

template <class V>
HWY_INLINE V relu(V a) {
  return hn::IfThenZeroElse(hn::Lt(a, hn::Zero(hn::DFromV<V>())), a);
}

template <class V>
HWY_INLINE V gate(V open, V x) {
  const V zero = hn::Zero(hn::DFromV<V>());
  return hn::IfThenElse(hn::Or(hn::Gt(open, zero), hn::Eq(x, zero)), x, open);
}

}  // namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
