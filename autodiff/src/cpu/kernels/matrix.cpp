// Kernels whose order of work is set by an algorithm or by indices. They vectorise across tasks only.
#include <algorithm>
#include <array>

#include "tanml/autodiff/backend/scalar.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/matrix.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "cpu/kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE {
namespace {

/// `Lanes` is a line's worth for per-task instructions, and 1 for shared ones.
template <class T, std::size_t Lanes>
struct Kernels {
  using D = hn::CappedTag<T, Lanes>;
  using V = hn::Vec<D>;
  static constexpr std::size_t width = hn::MaxLanes(D());

  /// A matrix of vectors, for the tasks from `lane` on.
  struct Matrix {
    Matrix(const Port& port, Place place, std::size_t lane, std::size_t row_loop = 1,
           std::size_t column_loop = 2)
        : base(port.at<T>(place) + (port.splat ? 0 : lane)),
          row_step(port.strides[row_loop]),
          column_step(port.strides[column_loop]) {}

    HWY_INLINE T* address(std::size_t row, std::size_t column) const {
      return base + row * row_step + column * column_step;
    }
    HWY_INLINE V get(std::size_t row, std::size_t column) const {
      return hn::LoadU(D(), address(row, column));
    }
    HWY_INLINE void set(std::size_t row, std::size_t column, V value) const {
      hn::StoreU(value, D(), address(row, column));
    }

    T* base;
    std::size_t row_step;
    std::size_t column_step;
  };

  /// Columns c to c + Columns − 1 of row i of the solution, given its rows [begin, end). Several
  /// columns at once hide the latency of the sums.
  template <std::size_t Columns>
  static HWY_INLINE void solve_columns(const Matrix& factor, const Matrix& b, const Matrix& x, std::size_t i,
                                       std::size_t c, std::size_t begin, std::size_t end, V scale) {
    std::array<V, Columns> rest{};
    TANML_UNROLL
    for (std::size_t r = 0; r < Columns; ++r) rest[r] = b.get(i, c + r);
    for (std::size_t k = begin; k < end; ++k) {
      const V weight = factor.get(i, k);
      TANML_UNROLL
      for (std::size_t r = 0; r < Columns; ++r) rest[r] = hn::NegMulAdd(weight, x.get(k, c + r), rest[r]);
    }
    TANML_UNROLL
    for (std::size_t r = 0; r < Columns; ++r) x.set(i, c + r, hn::Mul(rest[r], scale));
  }

  /// Row j of Lᵀ solves L Lᵀ = A by the same substitution, given the rows before it.
  static void cholesky(const Step& step, Place place) {
    const std::size_t n = step.extent[2];
    const V one = hn::Set(D(), 1);
    for (std::size_t lane = 0; lane < Lanes; lane += width) {
      const Matrix a(step.in[0], place, lane, 2, 1);
      const Matrix lower(step.out, place, lane);
      const Matrix upper(step.out, place, lane, 2, 1);
      for (std::size_t j = 0; j < n; ++j) {
        for (std::size_t i = 0; i < j; ++i) lower.set(i, j, hn::Zero(D()));
        solve_columns<1>(lower, a, upper, j, j, 0, j, one);
        const V diagonal = hn::Sqrt(lower.get(j, j));
        lower.set(j, j, diagonal);
        const V scale = hn::Div(one, diagonal);
        std::size_t i = j + 1;
        for (; i + 4 <= n; i += 4) solve_columns<4>(lower, a, upper, j, i, 0, j, scale);
        for (; i < n; ++i) solve_columns<1>(lower, a, upper, j, i, 0, j, scale);
      }
    }
  }

  static void solve_triangular(const Step& step, Place place) {
    const std::size_t n = step.extent[1];
    const std::size_t columns = step.extent[2];
    const bool transposed = step.argument != 0;
    for (std::size_t lane = 0; lane < Lanes; lane += width) {
      const Matrix factor(step.in[0], place, lane, transposed ? 2 : 1, transposed ? 1 : 2);
      const Matrix b(step.in[1], place, lane);
      const Matrix x(step.out, place, lane);
      for (std::size_t done = 0; done < n; ++done) {
        const std::size_t i = transposed ? n - 1 - done : done;
        const std::size_t begin = transposed ? i + 1 : 0;
        const V scale = hn::Div(hn::Set(D(), 1), factor.get(i, i));
        std::size_t c = 0;
        for (; c + 8 <= columns; c += 8) solve_columns<8>(factor, b, x, i, c, begin, begin + done, scale);
        for (; c + 4 <= columns; c += 4) solve_columns<4>(factor, b, x, i, c, begin, begin + done, scale);
        for (; c < columns; ++c) solve_columns<1>(factor, b, x, i, c, begin, begin + done, scale);
      }
    }
  }

  /// Where all lanes have the same position, a row is one run of numbers.
  static void gather_runs(const Step& step, Place place) {
    const std::size_t length = step.extent[2] * Lanes;
    const std::size_t whole = length - length % vector_size<T>;
    const std::size_t rows = step.argument;
    const T* source = step.in[0].at<T>(place);
    const Matrix positions(step.in[1], place, 0);
    const Matrix out(step.out, place, 0);
    for (std::size_t i = 0, count = step.extent[1]; i < count; ++i) {
      const std::size_t row = to_word(*positions.address(i, 0));
      const bool inside = row < rows;
      const T* from = source + (inside ? row : 0) * length;
      T* to = out.address(i, 0);
      for (std::size_t j = 0; j < whole; j += vector_size<T>)
        store(inside ? load<false>(from + j, 0) : hn::Zero(Tag<T>()), to + j, 0);
      for (std::size_t j = whole; j < length; ++j) to[j] = inside ? from[j] : 0;
    }
  }

  static void gather(const Step& step, Place place) {
    if (Lanes == 1 || (step.in[1].splat && !step.in[0].splat)) return gather_runs(step, place);
    const std::size_t columns = step.extent[2];
    const std::size_t rows = step.argument;
    for (std::size_t lane = 0; lane < Lanes; ++lane) {
      const Matrix source(step.in[0], place, lane);
      const Matrix positions(step.in[1], place, lane);
      const Matrix out(step.out, place, lane);
      for (std::size_t i = 0; i < step.extent[1]; ++i) {
        const std::size_t row = to_word(*positions.address(i, 0));
        T* to = out.address(i, 0);
        if (row >= rows) {
          for (std::size_t j = 0; j < columns; ++j) to[j * Lanes] = 0;
        } else {
          const T* from = source.address(0, row * columns);
          for (std::size_t j = 0; j < columns; ++j) to[j * Lanes] = from[j * source.column_step];
        }
      }
    }
  }

  static void scatter(const Step& step, Place place) {
    const std::size_t columns = step.extent[2];
    const std::size_t rows = step.argument;
    T* out = step.out.at<T>(place);
    std::fill_n(out, rows * columns * Lanes, T{0});
    for (std::size_t lane = 0; lane < Lanes; ++lane) {
      const Matrix source(step.in[0], place, lane);
      const Matrix positions(step.in[1], place, lane);
      for (std::size_t i = 0; i < step.extent[1]; ++i) {
        const std::size_t row = to_word(*positions.address(i, 0));
        if (row >= rows) continue;
        const T* from = source.address(i, 0);
        T* to = out + row * columns * Lanes + lane;
        std::size_t j = 0;
        for (; Lanes == 1 && j + vector_size<T> <= columns; j += vector_size<T>) {
          store(hn::Add(load<false>(to + j, 0), load<false>(from + j, 0)), to + j, 0);
        }
        for (; j < columns; ++j) to[j * Lanes] += from[j * Lanes];
      }
    }
  }

  static void put(const Step& step, Place place) {
    const std::size_t length = step.extent[2] * Lanes;
    const std::size_t row = to_word(*step.in[1].at<T>(place));
    if (row < step.argument)
      std::copy_n(step.in[0].at<T>(place), length, step.out.at<T>(place) + row * length);
  }

  /// Only shared copies need it.
  static void strided_copy(const Step& step, Place place) {
    for (std::size_t outer = 0; outer < step.extent[0]; ++outer) {
      const Matrix from(step.in[0], place, outer * step.in[0].strides[0]);
      const Matrix to(step.out, place, outer * step.out.strides[0]);
      for (std::size_t i = 0; i < step.extent[1]; ++i) {
        for (std::size_t j = 0; j < step.extent[2]; ++j) *to.address(i, j) = *from.address(i, j);
      }
    }
  }

  static Kernel find(Kind kind) {
    if (kind == Kind::cholesky) return &cholesky;
    if (kind == Kind::solve_triangular) return &solve_triangular;
    if (kind == Kind::gather) return &gather;
    if (kind == Kind::put) return &put;
    return kind == Kind::scatter ? &scatter : &strided_copy;
  }
};

}  // namespace

Kernel matrix_kernel(Precision precision, Kind kind, bool per_task) {
  return with_scalar(precision, [&]<class T>(T) {
    return per_task ? Kernels<T, line_size<T>>::find(kind) : Kernels<T, 1>::find(kind);
  });
}

}  // namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
TANML_EXPORT_FINDER(matrix_kernel)
#endif
