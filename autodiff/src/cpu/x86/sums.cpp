// Reductions and products. They add their terms in the order that the compiled kernels do.
#include <algorithm>
#include <vector>

#include "cpu/x86/loops.hpp"

namespace tanml::autodiff::detail::cpu::x86 {
namespace {

/// The multiplications in a turn of the innermost loop. More would only crowd the cache of instructions.
constexpr std::size_t turn_work = 32;

class Product {
 public:
  Product(Writer& code, const Step& step)
      : code_(code), step_(step), rows_(step.block.rows), lines_(step.block.lines) {
    streams_ = {code.open(step.in[0], 0), code.open(step.in[1], 1), code.open(step.out, 2)};
    if (step.has_addend) streams_.push_back(code.open(step.in[2], streams_.size()));
    if (step.op == Op::gate) streams_.push_back(code.open(step.in[3], streams_.size()));
    code.set_tail(step.tail);
  }

  void write() {
    // Rows vary fastest, so a panel of the second factor stays in the cache.
    code_.repeat(streams_, {.loop = 1, .count = step_.extent[1], .steps = lines_}, [&] {
      code_.repeat(streams_, {.loop = 0, .count = step_.extent[0], .steps = rows_}, [&] { write_block(); });
    });
  }

 private:
  static constexpr std::size_t addend = 3;

  template <class Visit>
  void for_each_sum(const Visit& visit) const {
    for (std::size_t row = 0; row < rows_; ++row) {
      for (std::size_t line = 0; line < lines_; ++line) visit(code_.vector(row * lines_ + line), row, line);
    }
  }

  void write_block() {
    for_each_sum([&](const Vector& sum, std::size_t row, std::size_t line) {
      step_.has_addend ? code_.load(sum, streams_[addend], row, line) : code_.clear(sum);
    });
    const std::size_t unrolled = divide_up(turn_work, rows_ * lines_);
    code_.repeat(std::span(streams_).first(2), {.loop = 2, .count = step_.extent[2], .unrolled = unrolled},
                 [&] { add_outer_product(); });
    for_each_sum([&](const Vector& sum, std::size_t row, std::size_t line) {
      if (step_.op == Op::relu) code_.rectify(sum);
      if (step_.op == Op::gate) {
        code_.load(spare(), streams_.back(), row, line);
        code_.gate(spare(), sum);
      }
      code_.store(sum, code_.at(streams_[2], row, line), step_.tail > 0 && line + 1 == lines_);
    });
  }

  void add_outer_product() {
    const auto right = [&](std::size_t line) { return of_line(code_.vector(rows_ * lines_ + line), line); };
    for (std::size_t line = 0; line < lines_; ++line) code_.load(right(line), streams_[1], 0, line);
    for_each_sum([&](const Vector& sum, std::size_t row, std::size_t line) {
      if (lines_ > 1 && line == 0) code_.load(spare(), streams_[0], row);
      if (lines_ > 1) return code_.add_product_to(of_line(sum, line), of_line(spare(), line), right(line));
      code_.add_product_to(of_line(sum, 0), right(0), code_.operand(streams_[0], row));
    });
  }

  /// As much of the register as a line of the block needs.
  Vector of_line(const Vector& whole, std::size_t line) const {
    const bool is_short = line + 1 == lines_ && step_.tail > 0 && code_.fit_half(step_.tail);
    return is_short ? Writer::half_of(whole.getIdx()) : whole;
  }

  Vector spare() const { return code_.vector((rows_ + 1) * lines_); }

  Writer& code_;
  const Step& step_;
  std::size_t rows_;
  std::size_t lines_;
  std::vector<Stream> streams_;  // The factors, the output, and any addend and gate.
};

/// The sum of the last loop, in the first register.
void write_total(Writer& code, std::span<Stream> terms, std::size_t count) {
  const Vector total = code.vector(0);
  const Vector factor = code.vector(reduction_ways + 1);
  const auto take = [&](const Vector& sum) {
    if (terms.size() == 1) return code.add_to(sum, code.operand(terms[0]));
    code.load(factor, terms[0]);
    code.add_product_to(sum, factor, code.operand(terms[1]));
  };
  const std::size_t rounds = count >= least_for_ways ? count / reduction_ways : 0;
  code.clear(total);
  if (rounds > 0) {
    for (std::size_t way = 1; way <= reduction_ways; ++way) code.clear(code.vector(way));
    code.sweep(terms, {.loop = 2, .count = rounds, .steps = 0, .unrolled = 2}, [&] {
      for (std::size_t way = 1; way <= reduction_ways; ++way) {
        take(code.vector(way));
        code.advance(terms, 2, 1);
      }
    });
    for (std::size_t way = 1; way <= reduction_ways; ++way) code.add_to(total, code.vector(way));
  }
  code.sweep(terms, {.loop = 2, .count = count - rounds * reduction_ways, .unrolled = least_for_ways},
             [&] { take(total); });
  code.advance(terms, 2, -static_cast<std::ptrdiff_t>(count));
}

}  // namespace

void write_product(Writer& code, const Step& step) { Product(code, step).write(); }

void write_reduction(Writer& code, const Step& step) {
  std::vector streams{code.open(step.out, 0), code.open(step.in[0], 1)};
  if (step.form == Form::dot) streams.push_back(code.open(step.in[1], 2));
  code.set_tail(step.tail);
  const auto write_line = [&](bool tail_only) {
    write_total(code, std::span(streams).subspan(1), step.extent[2]);
    code.store(code.vector(0), code.at(streams[0]), tail_only);
  };
  code.repeat(streams, {.loop = 0, .count = step.extent[0]}, [&] {
    const std::size_t whole = step.extent[1] - (step.tail > 0 ? 1 : 0);
    code.sweep(streams, {.loop = 1, .count = whole}, [&] { write_line(false); });
    if (step.tail > 0) write_line(true);
    code.advance(streams, 1, -static_cast<std::ptrdiff_t>(whole));
  });
}

}  // namespace tanml::autodiff::detail::cpu::x86
