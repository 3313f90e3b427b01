// The products of long rows with others, as in the Gram matrix of a wide layer's descriptors.
// Vectorised along the rows, it needs no transposed copy and wastes no lanes.
#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/long_rows.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "cpu/kernels/squares-inl.hpp"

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

template <class T>
using Sums = std::array<Vector<T>, block_rows * block_columns>;

/// Adds the products of one vector of each row, as `load_at` gives them.
template <class T, class Load>
HWY_INLINE void add_products(Sums<T>& sums, const std::array<const T*, block_rows>& a,
                             const std::array<const T*, block_columns>& b, const Load& load_at) {
  std::array<Vector<T>, block_columns> right{};
  TANML_UNROLL
  for (std::size_t j = 0; j < block_columns; ++j) right[j] = in_register(load_at(b[j]));
  TANML_UNROLL
  for (std::size_t i = 0; i < block_rows; ++i) {
    const auto left = in_register(load_at(a[i]));
    TANML_UNROLL
    for (std::size_t j = 0; j < block_columns; ++j)
      sums[i * block_columns + j] = hn::MulAdd(left, right[j], sums[i * block_columns + j]);
  }
}

/// The dot product of each of `a` with each of `b`, over so many terms. It starts to fetch as much of two
/// other rows.
template <class T>
HWY_INLINE auto dot_block(const std::array<const T*, block_rows>& a,
                          const std::array<const T*, block_columns>& b, std::size_t terms,
                          const std::array<const T*, 2>& wanted) {
  Sums<T> sums{};
  TANML_UNROLL
  for (auto& sum : sums) sum = hn::Zero(Tag<T>());
  std::size_t k = 0;
  for (; k + vector_size<T> <= terms; k += vector_size<T>) {
    __builtin_prefetch(wanted[0] + k, 0, 2);
    __builtin_prefetch(wanted[1] + k, 0, 2);
    add_products<T>(sums, a, b, [&](const T* row) HWY_ATTR { return load<false>(row + k, 0); });
  }
  if (k < terms)
    add_products<T>(sums, a, b, [&](const T* row) HWY_ATTR { return load_past_tail(row + k, terms - k); });
  std::array<T, round_up(block_rows * block_columns, block_size<T>)> dots;
  TANML_UNROLL
  for (std::size_t first = 0; first < dots.size(); first += block_size<T>) {
    Square<T> square{};
    TANML_UNROLL
    for (std::size_t i = 0; i < square.size(); ++i) square[i] = sums[HWY_MIN(first + i, sums.size() - 1)];
    store_sums_of_lanes<T>(square, &dots[first]);
  }
  return dots;
}

/// Adds the terms from k on of the block at (top, left) to the result.
template <class T>
HWY_INLINE void add_block(const Step& step, Place place, std::size_t top, std::size_t left, std::size_t k,
                          std::size_t pass) {
  const auto [rows, columns, terms] = step.extent;
  const auto a = rows_from<block_rows, T>(step.in[0].at<T>(place) + k, step.in[0].strides[0], top, rows);
  const auto b =
      rows_from<block_columns, T>(step.in[1].at<T>(place) + k, step.in[1].strides[1], left, columns);
  // Between them, the blocks fetch the next pass.
  const std::size_t ahead = k + pass < terms ? pass : 0;
  const auto dots = dot_block<T>(
      a, b, std::min(pass, terms - k),
      {a[left / block_columns % block_rows] + ahead, b[top / block_rows % block_columns] + ahead});
  const Port& earlier = k > 0 ? step.out : step.in[2];
  Cursor<T> from(earlier, place, 0);
  Cursor<T> to(step.out, place, 0);
  const bool adds = k > 0 || step.has_addend;
  for (std::size_t i = top; i < std::min<std::size_t>(rows, top + block_rows); ++i) {
    for (std::size_t j = left; j < std::min<std::size_t>(columns, left + block_columns); ++j) {
      const T before = adds ? from.at[i * from.outer + j * from.inner] : 0;
      to.at[i * to.outer + j * to.inner] = before + dots[(i - top) * block_columns + j - left];
    }
  }
}

template <class T>
void multiply_long_rows(const Step& step, Place place) {
  // A block's first rows stay in the first-level cache, and a band of the others in the second.
  constexpr std::size_t longest_pass = 4096 / sizeof(T);
  constexpr std::size_t band = 75;
  const auto [rows, columns, terms] = step.extent;
  const std::size_t pass = round_up(divide_up(terms, divide_up(terms, longest_pass)), line_size<T>);
  for (std::size_t first = 0; first < columns; first += band) {
    for (std::size_t k = 0; k < terms; k += pass) {
      for (std::size_t top = 0; top < rows; top += block_rows) {
        for (std::size_t left = first; left < std::min<std::size_t>(columns, first + band);
             left += block_columns)
          add_block<T>(step, place, top, left, k, pass);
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
