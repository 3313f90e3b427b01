// Copies that transpose, a square of lines at a time.
#include <algorithm>
#include <bit>
#include <utility>

#include "cpu/x86/loops.hpp"

namespace tanml::autodiff::detail::cpu::x86 {
namespace {

/// to[c][r] = from[r][c]. The ports' first loop is over r, and their second over c.
class Transposition {
 public:
  Transposition(Writer& code, const Port& from, const Port& to)
      : code_(code), side_(code.lanes()), streams_{code.open(from, 0), code.open(to, 1)} {
    for (std::size_t order = 0; std::size_t{1} << order / 2 < side_; ++order)
      code.load_exchange(line_at(side_ + 1 + order), order);
  }

  void write(std::size_t rows, std::size_t columns) {
    code_.set_tail(rows % side_);
    const auto write_band = [&](std::size_t height) {
      const std::size_t whole = columns / side_;
      code_.sweep(streams_, {.loop = 1, .count = whole, .steps = side_},
                  [&] { write_square(height, side_); });
      if (columns % side_ > 0) write_square(height, columns % side_);
      code_.advance(streams_, 1, -static_cast<std::ptrdiff_t>(whole * side_));
    };
    code_.sweep(streams_, {.loop = 0, .count = rows / side_, .steps = side_}, [&] { write_band(side_); });
    if (rows % side_ > 0) write_band(rows % side_);
  }

 private:
  /// Even a kernel that computes half of each line moves whole ones.
  static Vector line_at(std::size_t index) { return {Xbyak::Operand::ZMM, static_cast<int>(index)}; }

  /// Each round exchanges one bit of the row's number with that bit of the column's. They may come in any
  /// order, and this one lets the most pairs of rows be left out as empty or unwanted.
  void write_square(std::size_t rows, std::size_t columns) {
    for (std::size_t row = 0; row < rows; ++row) code_.load(line_at(row), streams_[0], row);
    const std::size_t rounds = std::countr_zero(side_);
    for (std::size_t round = 0; round < rounds; ++round) {
      const std::size_t bit = rows < columns ? round : rounds - 1 - round;
      const std::size_t apart = std::size_t{1} << bit;
      const std::size_t used = round_up(std::min(rows, columns), apart);
      for (std::size_t first = 0; first < used; ++first) {
        if ((first & apart) != 0) continue;
        const Vector spare = line_at(side_);
        code_.vmovaps(spare, line_at(first));
        code_.permute(line_at(first), line_at(side_ + 1 + 2 * bit), line_at(first + apart));
        if (rows < columns || first + apart < used)
          code_.permute(line_at(first + apart), line_at(side_ + 2 + 2 * bit), spare);
      }
    }
    for (std::size_t column = 0; column < columns; ++column)
      code_.store(line_at(column), code_.at(streams_[1], 0, column), rows < side_);
  }

  Writer& code_;
  std::size_t side_;
  std::array<Stream, 2> streams_;
};

}  // namespace

void write_transposition(Writer& code, const Step& step) {
  Port from = step.in[0];
  Port to = step.out;
  from.splat = false;
  const auto line = static_cast<std::uint32_t>(code.lanes());
  const auto row = static_cast<std::uint32_t>(step.argument);
  std::size_t rows = step.extent[2];
  std::size_t columns = step.extent[1];
  if (step.form == Form::stack) {
    from.strides = {line, 1};
    to.strides = {1, row};
    to.step = row * line_bytes;
    columns = code.tasks();
  } else if (step.form == Form::unstack) {
    from.strides = {row, 1};
    from.step = row * line_bytes;
    to.strides = {1, line};
    columns = std::exchange(rows, code.tasks());
  } else {
    from.strides = {from.strides[2], 1};
    to.strides = {1, to.strides[1]};
  }
  Transposition(code, from, to).write(rows, columns);
}

}  // namespace tanml::autodiff::detail::cpu::x86
