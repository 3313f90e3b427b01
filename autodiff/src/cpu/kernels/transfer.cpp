// Moves numbers between lanes and rows.
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/transfer.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "cpu/kernels/squares-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE {
namespace {

/// A vector whose blocks come from every block_size-th row, from `row` on. No row past `last` is read.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_blocks(D d, const T* from, std::size_t stride, std::size_t row, std::size_t last) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (hn::MaxLanes(D()) > block_size<T>) {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, from, stride, row + hn::MaxLanes(half), last),
                       load_blocks(half, from, stride, row, last));
  }
#endif
  return hn::LoadU(d, from + HWY_MIN(row, last) * stride);
}

/// Transposes up to a vector's worth of rows, by up to a block's worth of columns.
template <class T>
HWY_INLINE void transpose_patch(const T* from, std::size_t from_stride, T* to, std::size_t to_stride,
                                std::size_t rows, std::size_t columns) {
  Square<T> square{};
  TANML_UNROLL
  for (std::size_t i = 0; i < square.size(); ++i)
    square[i] = load_blocks(Tag<T>(), from, from_stride, i, rows - 1);
  transpose_blocks<T>(square);
  TANML_UNROLL
  for (std::size_t i = 0; i < square.size(); ++i) {
    if (i >= columns) break;
    rows < vector_size<T> ? store_first(square[i], to + i * to_stride, rows)
                          : store(square[i], to + i * to_stride, 0);
  }
}

/// to[c][r] = from[r][c], a square of lines at a time so that each line is fetched once.
template <class T>
void transpose_matrix(const T* from, std::size_t from_stride, T* to, std::size_t to_stride, std::size_t rows,
                      std::size_t columns) {
  constexpr std::size_t side = line_size<T>;
  constexpr std::size_t height = vector_size<T>;
  constexpr std::size_t width = block_size<T>;
  for (std::size_t top = 0; top < rows; top += side) {
    const std::size_t bottom = HWY_MIN(rows, top + side);
    for (std::size_t column = 0; column < columns; column += width) {
      for (std::size_t row = top; row < bottom; row += height) {
        const T* source = from + row * from_stride + column;
        T* destination = to + column * to_stride + row;
        if (row + height <= rows && column + width <= columns) {
          transpose_patch(source, from_stride, destination, to_stride, height,
                          width);  // Compiles without the edge tests.
        } else {
          transpose_patch(source, from_stride, destination, to_stride, rows - row, columns - column);
        }
      }
    }
  }
}

template <class T>
std::size_t tasks_in_tile(const Step& step, Place place) {
  return HWY_MIN(line_size<T>, step.tasks - place.tile * line_size<T>);
}

template <class T>
void transpose(const Step& step, Place place) {
  transpose_matrix(step.in[0].at<T>(place), step.in[0].strides[2], step.out.at<T>(place), step.out.strides[1],
                   step.extent[2], step.extent[1]);
}

template <class T>
void stack(const Step& step, Place place) {
  T* rows = step.out.at<T>(place) + place.tile * line_size<T> * step.argument;
  transpose_matrix(step.in[0].at<T>(place), line_size<T>, rows, step.argument, step.extent[2],
                   tasks_in_tile<T>(step, place));
}

template <class T>
void unstack(const Step& step, Place place) {
  const T* rows = step.in[0].at<T>(place) + place.tile * line_size<T> * step.argument;
  transpose_matrix(rows, step.argument, step.out.at<T>(place), line_size<T>, tasks_in_tile<T>(step, place),
                   step.extent[2]);
}

/// The sums of a block's worth of lines, which are `stride` apart, over their first `tasks` lanes.
template <class T>
HWY_INLINE void sum_lines(const T* lines, std::size_t stride, std::size_t tasks, T* out) {
  Square<T> square{};
  TANML_UNROLL
  for (std::size_t i = 0; i < square.size(); ++i) {
    const auto real_lanes = [&](std::size_t part) HWY_ATTR {
      const auto lanes = load<false>(lines + i * stride, part);
      return tasks == line_size<T> ? lanes : hn::IfThenElseZero(first_lanes<T>(tasks, part), lanes);
    };
    square[i] = real_lanes(0);
    TANML_UNROLL_PARTS
    for (std::size_t part = 1; part < vectors_per_line<T>; ++part)
      square[i] = hn::Add(square[i], real_lanes(part));
  }
  store_sums_of_lanes<T>(square, out);
}

/// Lanes past the last task hold anything at all. This is the one place where they could do harm.
template <class T>
void sum_tile(const Step& step, Place place) {
  constexpr std::size_t side = line_size<T>;
  std::size_t elements = step.extent[2];
  const std::size_t tasks = tasks_in_tile<T>(step, place);
  const T* lines = step.in[0].at<T>(place);
  T* out = step.out.at<T>(place) + place.tile * step.argument;
  for (; elements >= block_size<T>;
       elements -= block_size<T>, lines += block_size<T> * side, out += block_size<T>) {
    // The first call compiles without the masks.
    tasks == side ? sum_lines(lines, side, side, out) : sum_lines(lines, side, tasks, out);
  }
  for (; elements > 0; --elements, lines += side, ++out) {
    std::array<T, block_size<T>> copies;
    sum_lines(lines, 0, tasks, copies.data());
    *out = copies[0];
  }
}

}  // namespace

Kernel transfer_kernel(Precision precision, Kind kind) {
  return with_scalar(precision, [&]<class T>(T) -> Kernel {
    if (kind == Kind::stack) return &stack<T>;
    if (kind == Kind::unstack) return &unstack<T>;
    return kind == Kind::sum_tile ? &sum_tile<T> : &transpose<T>;
  });
}

}  // namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
TANML_EXPORT_FINDER(transfer_kernel)
#endif
