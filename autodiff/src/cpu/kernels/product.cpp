// One kernel serves every matrix product. Per-task factors are lines of tasks; a shared second factor is
// lines of neighbouring columns; a shared first factor is splat.
#include <hwy/cache_control.h>

#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/product.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include "cpu/kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE {
namespace {

/// Whether a block's results and factors all fit in the vector registers.
template <class T>
constexpr bool fits(Block block, bool splat) {
  const std::size_t width = block.lines * vectors_per_line<T>;
  const std::size_t results = block.rows * width;
  return block.rows * block.lines == 1 ||
         (4 * results <= 3 * vector_registers && results + (splat ? width : block.lines) < vector_registers);
}

/// So many rows by so many vectors.
template <class T, std::size_t Rows, std::size_t Width>
class Accumulators {
 public:
  HWY_INLINE Accumulators() = default;

  HWY_INLINE void clear() {
    TANML_UNROLL
    for (std::size_t i = 0; i < Rows; ++i) {
      TANML_UNROLL
      for (std::size_t v = 0; v < Width; ++v) sums_[i][v] = hn::Zero(Tag<T>());
    }
  }

  /// Starts from the addend, or gates by it. Like `write`, it leaves the cursor at the next block's row.
  template <bool Gates, bool Splat>
  HWY_INLINE void read(Cursor<T>& from) {
    TANML_UNROLL
    for (std::size_t i = 0; i < Rows; ++i, from.at += from.outer) {
      TANML_UNROLL
      for (std::size_t v = 0; v < Width; ++v) {
        const auto x = load<Splat>(from.at + v / vectors_per_line<T> * from.inner, v % vectors_per_line<T>);
        sums_[i][v] = Gates ? gate(x, sums_[i][v]) : x;
      }
    }
  }

  template <bool Splat>
  HWY_INLINE void add_outer_product(const T* a, std::size_t row_step, const T* b, std::size_t line_step) {
    // A splat serves all parts of a line at once. Other factors go part by part, to need fewer registers.
    constexpr std::size_t together = Splat ? parts : 1;
    TANML_UNROLL
    for (std::size_t first = 0; first < parts; first += together) {
      std::array<Vector<T>, lines * together> right{};
      TANML_UNROLL
      for (std::size_t v = 0; v < right.size(); ++v)
        right[v] = in_register(load<false>(b + v / together * line_step, first + v % together));
      TANML_UNROLL
      for (std::size_t i = 0; i < Rows; ++i) {
        const auto left = in_register(load<Splat>(a + i * row_step, first));
        TANML_UNROLL
        for (std::size_t v = 0; v < right.size(); ++v) {
          auto& sum = sums_[i][v / together * vectors_per_line<T> + first + v % together];
          sum = hn::MulAdd(left, right[v], sum);
        }
      }
    }
  }

  HWY_INLINE void rectify() {
    TANML_UNROLL
    for (std::size_t i = 0; i < Rows; ++i) {
      TANML_UNROLL
      for (std::size_t v = 0; v < Width; ++v) sums_[i][v] = relu(sums_[i][v]);
    }
  }

  /// The last line of each row goes to `last` instead, if that is not null.
  HWY_INLINE void write(Cursor<T>& to, Line<T>* last) const {
    TANML_UNROLL
    for (std::size_t i = 0; i < Rows; ++i, to.at += to.outer) {
      TANML_UNROLL
      for (std::size_t v = 0; v < Width; ++v) {
        const std::size_t line = v / vectors_per_line<T>;
        store(sums_[i][v], line + 1 == lines && last != nullptr ? last[i].data() : to.at + line * to.inner,
              v % vectors_per_line<T>);
      }
    }
  }

 private:
  static constexpr std::size_t parts = HWY_MIN(Width, vectors_per_line<T>);  // Of a line, that are in use.
  static constexpr std::size_t lines = Width / parts;

  std::array<std::array<Vector<T>, Width>, Rows> sums_{};
};

template <class T>
HWY_INLINE Cursor<T> top_of_line(const Port& port, Place place, std::size_t line) {
  Cursor<T> cursor(port, place, 0);
  cursor.at += line * cursor.inner;
  return cursor;
}

/// The second factor's terms for one column of blocks.
template <class T>
struct Panel {
  const T* start;
  std::size_t line_step;
  std::size_t term_step;
};

/// Rows that lie far apart would crowd into a few sets of the cache, and into more pages than it can map.
template <class T>
HWY_NOINLINE Panel<T> pack(Panel<T> panel, std::size_t lines, std::size_t terms, T* room) {
  T* to = room;
  for (const T* from = panel.start; terms > 0; --terms, from += panel.term_step) {
    for (std::size_t line = 0; line < lines; ++line, to += line_size<T>) {
      TANML_UNROLL_PARTS
      for (std::size_t part = 0; part < vectors_per_line<T>; ++part)
        store(load<false>(from + line * panel.line_step, part), to, part);
    }
  }
  return {.start = room, .line_step = line_size<T>, .term_step = lines * line_size<T>};
}

/// The rows of a large result are more streams than the processor follows by itself.
template <class T>
HWY_NOINLINE void prefetch_next_block(const T* top, std::size_t row_step, std::size_t line_step,
                                      Block block) {
  for (std::size_t row = 0; row < block.rows; ++row) {
    for (std::size_t line = block.lines; line < 2 * block.lines; ++line)
      hwy::Prefetch(top + row * row_step + (line + 1) * line_step);
  }
}

template <class T>
HWY_NOINLINE void copy_tails(const Line<T>* lines, std::size_t rows, T* to, std::size_t row_step,
                             std::size_t tail) {
  for (std::size_t row = 0; row < rows; ++row)
    copy_part_of_line(lines[row].data(), to + row * row_step, tail);
}

template <class T, std::size_t Rows, std::size_t Width, bool Splat>
void product(const Step& step, Place place) {
  constexpr std::size_t lines = HWY_MAX(Width / vectors_per_line<T>, 1);
  HWY_ALIGN std::array<T, Splat ? panel_lines * line_size<T> : 1> room;
  const std::size_t a_rows = step.in[0].strides[0];
  const std::size_t a_terms = step.in[0].strides[2];
  const std::size_t tail = Splat && step.tail != Width * vector_size<T> ? step.tail : 0;
  // Rows vary fastest, so a panel of the second factor stays in the cache.
  for (std::size_t line = 0; line < step.extent[1] * lines; line += lines) {
    const Port& second = step.in[1];
    Panel<T> panel{second.at<T>(place) + line * second.strides[1], second.strides[1], second.strides[2]};
    const T* next_panel = panel.start + (lines + 1) * panel.line_step;
    if (Splat && step.packs) panel = pack(panel, lines, step.extent[2], room.data());
    const T* first = step.in[0].at<T>(place);
    Cursor<T> out = top_of_line<T>(step.out, place, line);
    Cursor<T> addend = top_of_line<T>(step.in[2], place, line);
    Cursor<T> opening = top_of_line<T>(step.in[3], place, line);
    for (std::size_t blocks = step.extent[0]; blocks > 0; --blocks, first += Rows * a_rows) {
      if (Splat && step.packs) {
        prefetch_next_block(out.at, out.outer, out.inner, {Rows, lines});
        if (step.has_addend) prefetch_next_block(addend.at, addend.outer, addend.inner, {Rows, lines});
      }
      Accumulators<T, Rows, Width> sums;
      if (!step.has_addend) {
        sums.clear();
      } else if (step.in[2].splat) {
        sums.template read<false, true>(addend);
      } else {
        sums.template read<false, false>(addend);
      }
      const T* a = first;
      const T* b = panel.start;
      std::size_t terms = step.extent[2];
      // Each of the first blocks fetches a column of the next panel, a line with each term.
      const std::size_t block = step.extent[0] - blocks;
      const bool fetches = step.packs && block < lines;
      const T* wanted = fetches ? next_panel + block * second.strides[1] : b;
      const std::size_t wanted_step = fetches ? second.strides[2] : 0;
      do {
        if constexpr (Splat) hwy::Prefetch(std::exchange(wanted, wanted + wanted_step));
        sums.template add_outer_product<Splat>(a, a_rows, b, panel.line_step);
        a += a_terms;
        b += panel.term_step;
      } while (--terms > 0);
      if (step.op == Op::relu) {
        sums.rectify();
      } else if (step.op == Op::gate) {
        step.in[3].splat ? sums.template read<true, true>(opening) : sums.template read<true, false>(opening);
      }
      if (tail == 0) {
        sums.write(out, nullptr);
      } else {
        std::array<Line<T>, Rows> last;
        T* top = out.at + (lines - 1) * out.inner;
        sums.write(out, last.data());
        copy_tails(last.data(), Rows, top, out.outer, tail);
      }
    }
  }
}

constexpr std::size_t widths = largest_block.lines + 1;

template <class T, bool Splat, std::size_t Index>
constexpr Kernel entry() {
  constexpr Block block{.rows = Index / widths + 1, .lines = Index % widths};
  if constexpr (block.lines == 0) {
    if constexpr (Splat && vectors_per_line<T> == 2) return &product<T, block.rows, 1, true>;
  } else if constexpr (fits<T>(block, Splat)) {
    return &product<T, block.rows, block.lines * vectors_per_line<T>, Splat>;
  }
  return nullptr;
}

template <class T, std::size_t... Index>
Kernel find(std::size_t index, bool splat, std::index_sequence<Index...> /*all*/) {
  constexpr std::array<Kernel, sizeof...(Index)> plain{entry<T, false, Index>()...};
  constexpr std::array<Kernel, sizeof...(Index)> splats{entry<T, true, Index>()...};
  return (splat ? splats : plain).at(index);
}

}  // namespace

Kernel product_kernel(Precision precision, Block block, bool splat) {
  const std::size_t index = (block.rows - 1) * widths + block.lines;
  constexpr auto all = std::make_index_sequence<largest_block.rows * widths>();
  return precision == Precision::float32 ? find<float>(index, splat, all) : find<double>(index, splat, all);
}

}  // namespace tanml::autodiff::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
TANML_EXPORT_FINDER(product_kernel)
#endif
