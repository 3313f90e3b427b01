// Work across the lanes of a few vectors at once. Highway includes this once for each instruction set.
#if defined(TANML_CPU_KERNELS_SQUARES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TANML_CPU_KERNELS_SQUARES_INL
#undef TANML_CPU_KERNELS_SQUARES_INL
#else
#define TANML_CPU_KERNELS_SQUARES_INL
#endif

#include "cpu/kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE {

/// Shuffles are cheap within blocks of 16 bytes. A square is so many vectors that each block is a square
/// matrix.
template <class T>
constexpr std::size_t block_size = HWY_MIN(16 / sizeof(T), vector_size<T>);

template <class T>
using Square = std::array<Vector<T>, block_size<T>>;

template <class T>
HWY_INLINE void transpose_blocks([[maybe_unused]] Square<T>& square) {
#if HWY_TARGET != HWY_SCALAR
  constexpr std::size_t half = block_size<T> / 2;
  TANML_UNROLL
  for (std::size_t done = 1; done < block_size<T>; done *= 2) {
    Square<T> mixed{};
    TANML_UNROLL
    for (std::size_t i = 0; i < half; ++i) {
      mixed[2 * i] = hn::InterleaveLower(Tag<T>(), square[i], square[half + i]);
      mixed[2 * i + 1] = hn::InterleaveUpper(Tag<T>(), square[i], square[half + i]);
    }
    TANML_UNROLL
    for (std::size_t i = 0; i < block_size<T>; ++i) square[i] = mixed[i];
  }
#endif
}

/// Stores the sum of a vector's blocks.
template <class D, class T>
HWY_INLINE void store_block_sum(D d, hn::Vec<D> value, T* to) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (hn::MaxLanes(D()) > block_size<T>) {
    const hn::Half<D> half;
    return store_block_sum(half, hn::Add(hn::LowerHalf(half, value), hn::UpperHalf(half, value)), to);
  }
#endif
  hn::StoreU(value, d, to);
}

/// Stores one number for each vector.
template <class T>
HWY_INLINE void store_sums_of_lanes(Square<T>& square, T* out) {
  transpose_blocks<T>(square);
  TANML_UNROLL
  for (std::size_t i = 1; i < square.size(); ++i) square[0] = hn::Add(square[0], square[i]);
  store_block_sum(Tag<T>(), square[0], out);
}

}  // namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
