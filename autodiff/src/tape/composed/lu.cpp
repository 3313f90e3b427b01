// Gaussian elimination is a loop of ordinary operations, so every back end has it. The derivatives are the
// closed forms, which use the same factors again.
#include <fmt/format.h>

#include <numeric>

#include "tanml/autodiff/loops.hpp"
#include "tape/graph.hpp"

namespace tanml::autodiff {
namespace {

using Values = std::vector<Var>;

Var counting(const Tape& tape, std::size_t count) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  return tape.constant(Tensor({count}, std::move(numbers)));
}

/// L, Uᵀ and the rows p, with a[p] = LU. They have no derivatives.
Values factorise(std::string_view operation, const Var& a) {
  constexpr std::size_t most_rows = 4096;  // Each element then has a position that float32 can count.
  const Shape shape = a.shape();
  if (shape.size() != 2 || shape[0] != shape[1] || shape[0] > most_rows)
    throw Error(fmt::format("{}: got shape {}, but needs a square matrix of at most {} rows", operation,
                            to_string(shape), most_rows));
  const std::size_t n = shape[0];
  const Var rows = counting(a.tape(), n);
  // Rows stay where they are, and `open` marks those that have not yet been a pivot.
  const auto eliminate = [&](const Values& carry, const Values& step) {
    const Var& rest = carry[0];
    const Var column = gather(flatten(rest), rows * static_cast<double>(n) + step[0]);
    const Var score = select(carry[1], select(equal(column, column), abs(column), 0), -1);
    const Var pivot = reshape(argmax(score), {1});
    const Var chosen = equal(rows, pivot);
    const Var open = carry[1] - chosen;
    const Var row = gather(rest, pivot);
    const Var multipliers = select(open > equal(column, 0), column / gather(column, pivot), 0);
    return Scanned{.carry = {rest - reshape(multipliers, {n, 1}) * row, open},
                   .outputs = {multipliers + chosen, flatten(row), pivot}};
  };
  const Values steps = scan(eliminate, {stop_gradient(a), detail::filled(rows, 1)}, n).outputs;
  const Var pivots = flatten(steps[2]);
  return {gather(transpose(steps[0]), pivots), transpose(steps[1]), pivots};
}

/// The arguments are a, b and the factors of a. b is a matrix.
Var solve_factorised(const Values& arguments, Transposed transposed) {
  const auto substitute = [transposed](const Values& x) {
    const Var& b = x[1];
    const Var& lower = x[2];
    const Var& upper_transposed = x[3];
    if (transposed == Transposed::no)
      return solve_triangular(upper_transposed, solve_triangular(lower, gather(b, x[4])), Transposed::yes);
    return scatter(solve_triangular(lower, solve_triangular(upper_transposed, b), Transposed::yes), x[4],
                   b.shape()[0]);
  };
  const auto rule = [transposed](Values x, const Var& solution, const Var& g) -> Values {
    x[1] = g;
    const bool plain = transposed == Transposed::no;
    const Var back = solve_factorised(x, plain ? Transposed::yes : Transposed::no);
    // A column that select did not take may hold NaN.
    const Var used = detail::zero_unused_nonfinite(solution, equal(sum(abs(g), 0, Keep::yes), 0));
    return {plain ? matmul(-back, transpose(used)) : matmul(used, transpose(-back)), back, 0, 0, 0};
  };
  return custom_vjp(substitute, rule)(arguments);
}

Var identity_like(const Var& a) {
  const std::size_t n = a.shape()[0];
  const Var rows = counting(a.tape(), n);
  return equal(reshape(rows, {n, 1}), reshape(rows, {1, n}));
}

}  // namespace

Var solve(const Var& a, const Var& b) {
  const Values factors = factorise("solve", a);
  const std::size_t n = a.shape()[0];
  if (b.shape().empty() || b.shape().size() > 2 || b.shape()[0] != n) {
    throw Error(fmt::format("solve: got shapes {} and {}, but needs (n, n) and (n, k), where k may be absent",
                            to_string(a.shape()), to_string(b.shape())));
  }
  const Var columns = reshape(b, {n, b.size() / n});
  return reshape(solve_factorised({a, columns, factors[0], factors[1], factors[2]}, Transposed::no),
                 b.shape());
}

Var log_determinant(const Var& a) {
  const Values factors = factorise("log_determinant", a);
  const auto from_pivots = [](const Values& x) {
    return sum(log(abs(sum(select(identity_like(x[0]), x[2], 0), 0))));
  };
  const auto rule = [](const Values& x, const Var& /*result*/, const Var& g) -> Values {
    return {g * solve_factorised({x[0], identity_like(x[0]), x[1], x[2], x[3]}, Transposed::yes), 0, 0, 0};
  };
  return custom_vjp(from_pivots, rule)({a, factors[0], factors[1], factors[2]});
}

}  // namespace tanml::autodiff
