#include <fmt/format.h>

#include <numeric>

#include "tanml/autodiff/ops.hpp"
#include "tape/factored_rows.hpp"
#include "tape/graph.hpp"

namespace tanml::autodiff {

using detail::checked_axis;
using detail::Op;

namespace {

Var drop_axis(const Var& x, int axis, Keep keep) {
  if (keep == Keep::yes) return x;
  Shape shape = x.shape();
  shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(checked_axis("reduce", shape, axis)));
  return reshape(x, shape);
}

Var reduce(Op op, const Var& x, int axis, Keep keep) {
  Shape shape = x.shape();
  const std::size_t reduced = checked_axis(name_of(op), shape, axis);
  if (shape[reduced] == 1) return drop_axis(x, axis, keep);
  if (op == Op::sum && reduced == 1 && detail::made_by(x, Op::multiply)) {
    const Var rows = detail::input_of(x, 0);
    const bool squares = detail::is_same(rows, detail::input_of(x, 1));
    if (const auto norms = squares ? detail::squared_norms_by_factors(rows) : std::nullopt)
      return drop_axis(*norms, axis, keep);
  }
  shape[reduced] = 1;
  return drop_axis(detail::record({.op = op, .shape = shape, .axis = reduced}, {x}), axis, keep);
}

/// The first position along the axis at which x attains its max or min.
Var position_of_extreme(std::string_view operation, Op extreme, const Var& x, int axis, Keep keep) {
  const Shape shape = x.shape();
  const std::size_t along = checked_axis(operation, shape, axis);
  const std::size_t length = shape[along];
  if (length > std::size_t{1} << 24) {
    throw Error(
        fmt::format("{}: {} positions are more than the 2^24 that float32 can count", operation, length));
  }
  std::vector<double> countdown(length);
  std::iota(countdown.rbegin(), countdown.rend(), 1.0);
  Shape line(shape.size(), 1);
  line[along] = length;
  const Var winners = detail::elementwise(Op::attains, {x, reduce(extreme, x, axis, Keep::yes)});
  return static_cast<double>(length) -
         max(winners * x.tape().constant(Tensor(line, std::move(countdown))), axis, keep);
}

}  // namespace

Var sum(const Var& x) { return x.shape().empty() ? x : sum(flatten(x), 0); }
Var sum(const Var& x, int axis, Keep keep) { return reduce(Op::sum, x, axis, keep); }

Var mean(const Var& x) { return sum(x) * (1 / static_cast<double>(x.size())); }
Var mean(const Var& x, int axis, Keep keep) {
  const Shape shape = x.shape();
  return sum(x, axis, keep) * (1 / static_cast<double>(shape[checked_axis("mean", shape, axis)]));
}

Var max(const Var& x) { return x.shape().empty() ? x : max(flatten(x), 0); }
Var max(const Var& x, int axis, Keep keep) { return reduce(Op::max, x, axis, keep); }

Var min(const Var& x) { return x.shape().empty() ? x : min(flatten(x), 0); }
Var min(const Var& x, int axis, Keep keep) { return reduce(Op::min, x, axis, keep); }

Var argmax(const Var& x) { return argmax(flatten(x), 0); }
Var argmax(const Var& x, int axis, Keep keep) {
  return position_of_extreme("argmax", Op::max, x, axis, keep);
}

Var argmin(const Var& x) { return argmin(flatten(x), 0); }
Var argmin(const Var& x, int axis, Keep keep) {
  return position_of_extreme("argmin", Op::min, x, axis, keep);
}

Var cumsum(const Var& x, int axis) {
  const std::size_t length = x.shape()[checked_axis("cumsum", x.shape(), axis)];
  // Each round doubles the number of terms in a sum, and is one addition of whole arrays.
  Var sums = x;
  for (std::size_t terms = 1; terms < length; terms *= 2) {
    const Var later = slice(sums, axis, terms, length);
    const Var earlier = slice(sums, axis, 0, length - terms);
    sums = concatenate({slice(sums, axis, 0, terms), later + earlier}, axis);
  }
  return sums;
}

Var norm(const Var& x) { return detail::elementwise(Op::norm_root, {sum(square(x))}); }

Var log_sum_exp(const Var& x, int axis, Keep keep) {
  const Var top = stop_gradient(max(x, axis, Keep::yes));
  // Subtracting an infinite top would give NaN.
  const Var total = sum(exp(x - select(detail::is_finite(top), top, 0)), axis, Keep::yes);
  // Where all are −∞, so is the top, and a total of 1 in place of 0 spares the derivative 0 / 0.
  return drop_axis(top + log(total + equal(total, 0)), axis, keep);
}

Var log_softmax(const Var& x, int axis) {
  // Not x − log_sum_exp(x): adding the shift back would round away the logarithm for large x.
  const Var shifted = x - stop_gradient(max(x, axis, Keep::yes));
  return shifted - log(sum(exp(shifted), axis, Keep::yes));
}

Var softmax(const Var& x, int axis) {
  const Var weights = exp(x - stop_gradient(max(x, axis, Keep::yes)));
  return weights * (1 / sum(weights, axis, Keep::yes));
}

}  // namespace tanml::autodiff
