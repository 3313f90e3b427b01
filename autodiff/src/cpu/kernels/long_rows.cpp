// The products of a few long rows with a few others, as in the Gram matrix of a wide layer's descriptors.
// Vectorised along the rows, it needs no transposed copy and wastes no lanes.
#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/long_rows.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "cpu/kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE {
namespace {

// As many sums as leave registers for the factors.
constexpr std::size_t block_rows = vector_registers == 32 ? 5 : 4;
constexpr std::size_t block_columns = vector_registers == 32 ? 5 : 3;

/// `Count` rows from `first` on. Past the last of `rows`, that one is repeated.
template <std::size_t Count, class T>
HWY_INLINE std::array<const T*, Count> rows_from(const T* start, std::size_t stride, std::size_t first,
                                                 std::size_t rows) {
  std::array<const T*, Count> addresses;
  TANML_UNROLL
  for (std::size_t i = 0; i < Count; ++i) addresses[i] = start + std::min(first + i, rows - 1) * stride;
  return addresses;
}

/// The dot product of each of `a` with each of `b`, over so many terms. It starts to fetch as much of two
/// other rows.
template <class T>
HWY_INLINE auto dot_block(const std::array<const T*, block_rows>& a,
                          const std::array<const T*, block_columns>& b, std::size_t terms,
                          const std::array<const T*, 2>& wanted) {
  std::array<Vector<T>, block_rows * block_columns> sums{};
  TANML_UNROLL
  for (auto& sum : sums) sum = hn::Zero(Tag<T>());
  const std::size_t whole = terms - terms % vector_size<T>;
  for (std::size_t k = 0; k < whole; k += vector_size<T>) {
    for (const T* row : wanted) __builtin_prefetch(row + k, 0, 2);
    std::array<Vector<T>, block_columns> right{};
    TANML_UNROLL
    for (std::size_t j = 0; j < block_columns; ++j) right[j] = in_register(load<false>(b[j] + k, 0));
    TANML_UNROLL
    for (std::size_t i = 0; i < block_rows; ++i) {
      const auto left = in_register(load<false>(a[i] + k, 0));
      TANML_UNROLL
      for (std::size_t j = 0; j < block_columns; ++j)
        sums[i * block_columns + j] = hn::MulAdd(left, right[j], sums[i * block_columns + j]);
    }
  }
  std::array<T, block_rows * block_columns> dots;
  TANML_UNROLL
  for (std::size_t at = 0; at < dots.size(); ++at) dots[at] = hn::GetLane(hn::SumOfLanes(Tag<T>(), sums[at]));
  for (std::size_t k = whole; k < terms; ++k) {
    for (std::size_t at = 0; at < dots.size(); ++at)
      dots[at] += a[at / block_columns][k] * b[at % block_columns][k];
  }
  return dots;
}

template <class T>
void multiply_long_rows(const Step& step, Place place) {
  constexpr std::size_t pass = 4096 / sizeof(T);  // A block's rows then stay in the first-level cache.
  const auto [rows, columns, terms] = step.extent;
  for (std::size_t k = 0; k < terms; k += pass) {
    for (std::size_t top = 0; top < rows; top += block_rows) {
      const auto a = rows_from<block_rows, T>(step.in[0].at<T>(place) + k, step.in[0].strides[0], top, rows);
      for (std::size_t left = 0; left < columns; left += block_columns) {
        const auto b =
            rows_from<block_columns, T>(step.in[1].at<T>(place) + k, step.in[1].strides[1], left, columns);
        // Between them, the blocks fetch the next pass.
        const std::size_t ahead = k + pass < terms ? pass : 0;
        const auto dots = dot_block<T>(
            a, b, std::min(pass, terms - k),
            {a[left / block_columns % block_rows] + ahead, b[top / block_rows % block_columns] + ahead});
        for (std::size_t i = top; i < std::min<std::size_t>(rows, top + block_rows); ++i) {
          for (std::size_t j = left; j < std::min<std::size_t>(columns, left + block_columns); ++j) {
            const T before = k > 0             ? *element<T>(step.out, place, i, j)
                             : step.has_addend ? *element<T>(step.in[2], place, i, j)
                                               : 0;
            *element<T>(step.out, place, i, j) = before + dots[(i - top) * block_columns + j - left];
          }
        }
      }
    }
  }
}

}  // namespace

Kernel long_rows_kernel(Precision precision) {
  return precision == Precision::float32 ? &multiply_long_rows<float> : &multiply_long_rows<double>;
}

}  // namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
TANML_EXPORT_FINDER(long_rows_kernel)
#endif
