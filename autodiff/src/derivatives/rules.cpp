// Every derivative rule. They are written in tape operations, so they can be differentiated again.
#include <fmt/format.h>

#include <numbers>
#include <utility>

#include "derivatives/backward.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::autodiff::detail {
namespace {

/// As in x², AAᵀ and the distances within one set. One term then does for both operands, at half the cost.
bool uses_one_value_twice(const Node& node) {
  if (node.op == Op::multiply) return node.inputs[0] == node.inputs[1];
  return node.symmetric && (node.op == Op::matmul || node.op == Op::finish_distances);
}

/// The node's argument says that the adjoint was guarded, so that its own will be.
Var gate(const Var& open, const Adjoint& g) {
  return elementwise(Op::gate, {open, g.value}, g.guarded ? 1 : 0);
}

Var attains(const Var& x, const Var& extreme) { return elementwise(Op::attains, {x, extreme}); }

Var multiply_or_zero(const Var& a, const Var& b) { return elementwise(Op::multiply_or_zero, {a, b}); }

Var chain(const Adjoint& g, const Var& slope) {
  return g.guarded ? multiply_or_zero(g.value, slope) : g.value * slope;
}

Var chain_quotient(const Adjoint& g, const Var& divisor) {
  return g.guarded ? chain(g, 1 / divisor) : g.value / divisor;
}

/// A product in which a zero column of `a` cancels NaN and infinity in the row of `b` that it meets, and the
/// other way round.
Var guarded_matmul(const Var& a, const Var& b) {
  const Var zero_columns = equal(sum(abs(a), 0, Keep::yes), 0);
  const Var zero_rows = equal(sum(abs(b), 1, Keep::yes), 0);
  return matmul(zero_unused_nonfinite(a, transpose(zero_rows)),
                zero_unused_nonfinite(b, transpose(zero_columns)));
}

Var matmul_rule(const Var& y, const Adjoint& g, std::size_t input) {
  const auto product = g.guarded ? guarded_matmul : matmul;
  const Var other = transpose(input_of(y, 1 - input));
  if (uses_one_value_twice(node_of(y))) return product(g.value + transpose(g.value), other);
  const Var left = input == 0 ? g.value : other;
  const Var right = input == 0 ? other : g.value;
  // For a transposed operand, compute the result in the layout of what was transposed: the two cancel.
  if (made_by(input_of(y, input), Op::transpose))
    return transpose(product(transpose(right), transpose(left)));
  return product(left, right);
}

/// For the rows a of one side, 2 Σⱼ gᵢⱼ (aᵢ − bⱼ).
Var distances_rule(const Var& y, const Adjoint& g, std::size_t input) {
  const auto product = g.guarded ? guarded_matmul : matmul;
  const Var own = centred(input_of(y, input), input_of(y, 3));
  const Var other = centred(input_of(y, input == 2 ? 3 : 2), input_of(y, 3));
  const Var weights = uses_one_value_twice(node_of(y)) ? g.value + transpose(g.value)
                      : input == 2                     ? g.value
                                                       : transpose(g.value);
  // The factor goes on the smaller matrix.
  const bool narrow = other.size() < weights.size();
  const Var pull = narrow ? product(weights, -2 * other) : product(-2 * weights, other);
  return pull + chain({.value = 2 * sum(weights, 1, Keep::yes), .guarded = g.guarded}, own);
}

/// The lower triangle of a square matrix, with its diagonal scaled.
Var lower_triangle(const Var& x, double diagonal) {
  const std::size_t n = x.shape()[0];
  std::vector<double> mask(n * n);
  for (std::size_t row = 0; row < n; ++row) {
    for (std::size_t column = 0; column <= row; ++column)
      mask[row * n + column] = row == column ? diagonal : 1;
  }
  return x * x.tape().constant(Tensor({n, n}, std::move(mask)));
}

/// A triangular factor whose unused rows can make no NaN. Row i of a result needs only the factor's rows up
/// to i, or if transposed its columns from i on, so a zero adjoint leaves the others unused. There the
/// identity's entries replace NaN, infinity and zero pivots. Other entries stay, since derivatives of the
/// rule depend on them.
Var guarded_factor(const Var& lower, const Var& g, Transposed transposed) {
  const std::size_t n = lower.shape()[0];
  Tensor ones = Tensor::full({n, n}, 0);
  Tensor steps = Tensor::full({n, 1}, 0);
  for (std::size_t i = 0; i < n; ++i) {
    ones.set({i, i}, 1);
    steps.set({i, 0}, static_cast<double>(transposed == Transposed::yes ? n - i : i + 1));
  }
  const Var identity = lower.tape().constant(std::move(ones));
  const Var step = lower.tape().constant(std::move(steps));
  const Var unused = step > max(select(sum(abs(g), 1, Keep::yes), step, 0));
  const Var sound = select(select(identity, lower, 1), is_finite(lower), 0);
  const Var repaired = select(sound, lower, identity);
  return select(transposed == Transposed::yes ? transpose(unused) : unused, repaired, lower);
}

Var cholesky_rule(const Var& y, const Adjoint& g) {
  const Var lower = g.guarded ? guarded_factor(y, lower_triangle(g.value, 1), Transposed::no) : y;
  const Var middle = lower_triangle(matmul(transpose(lower), g.value), 0.5);
  const Var half = solve_triangular(lower, middle, Transposed::yes);
  const Var whole = solve_triangular(lower, transpose(half), Transposed::yes);
  return lower_triangle(whole + transpose(whole), 0.5);
}

Var solve_rule(const Var& y, const Adjoint& g, std::size_t input) {
  const bool transposed = node_of(y).argument != 0;
  Var lower = input_of(y, 0);
  if (g.guarded) lower = guarded_factor(lower, g.value, transposed ? Transposed::yes : Transposed::no);
  Var back = solve_triangular(lower, g.value, transposed ? Transposed::no : Transposed::yes);
  if (input == 1) return back;
  const Var x = g.guarded ? zero_unused_nonfinite(y, equal(back, 0)) : y;
  return lower_triangle(transposed ? matmul(x, transpose(-back)) : matmul(-back, transpose(x)), 1);
}

/// x / (x² + y²), scaled so that the squares neither overflow nor vanish.
Var over_squared_radius(const Var& x, const Var& y) {
  const Var scale = stop_gradient(abs(x) + abs(y));
  return x / scale / (scale * (square(x / scale) + square(y / scale)));
}

Var pow_slope(const Var& y, std::size_t input) {
  const Var base = input_of(y, 0);
  const Var exponent = input_of(y, 1);
  if (input == 1) return multiply_or_zero(y, log(base));
  // A known exponent counts down, so the derivatives of a polynomial end in zeros.
  if (const auto number = known_number(exponent))
    return *number == 0 ? Var(0) : *number * pow(base, *number - 1);
  return multiply_or_zero(exponent, pow(base, exponent - 1));
}

Var elementwise_rule(const Var& y, const Adjoint& g, std::size_t input) {
  const Op op = node_of(y).op;
  const Var a = input_of(y, 0);
  const Var b = arity(op) > 1 ? input_of(y, 1) : Var();
  const bool first = input == 0;
  // clang-format off
  switch (op) {
    case Op::negate: return -g.value;
    case Op::sqrt: return chain(g, 0.5 / y);
    case Op::norm_root: return chain(g, gate(y, {0.5 / (y + equal(y, 0))}));
    case Op::exp: return chain(g, y);
    case Op::expm1: return chain(g, exp(a));
    case Op::log: return chain_quotient(g, a);
    case Op::log1p: return chain_quotient(g, 1 + a);
    case Op::sin: return chain(g, cos(a));
    case Op::cos: return chain(g, -sin(a));
    case Op::erf: return chain(g, 2 * std::numbers::inv_sqrtpi * exp(-square(a)));
    case Op::atan2: return chain(g, first ? over_squared_radius(b, a) : -over_squared_radius(a, b));
    case Op::lgamma: return chain(g, digamma(a));
    case Op::polygamma: return chain(g, elementwise(Op::polygamma, {a, b + 1}));
    case Op::abs: return chain(g, attains(a, y) - (a <= 0));
    case Op::relu: return gate(y, g);
    case Op::tanh: return chain(g, elementwise(Op::tanh_slope, {a, y}));
    case Op::tanh_slope: return chain(g, -2 * b * y);
    case Op::sigmoid: return chain(g, elementwise(Op::sigmoid_slope, {a, y}));
    case Op::sigmoid_slope: return chain(g, (1 - 2 * b) * y);
    case Op::softplus: return chain(g, sigmoid(a));
    case Op::subtract: return first ? g.value : -g.value;
    case Op::multiply: return uses_one_value_twice(node_of(y)) ? chain({2 * g.value, g.guarded}, a) : chain(g, first ? b : a);
    case Op::multiply_or_zero: return multiply_or_zero(g.value, first ? b : a);
    case Op::divide: return first ? chain_quotient(g, b) : chain(g, -(y / b));
    case Op::pow: return chain(g, pow_slope(y, input));
    case Op::maximum:
    case Op::minimum: return gate(first ? attains(a, y) : 1 - attains(a, y), g);
    case Op::gate: return gate(a, g);
    case Op::select: return input == 1 ? select(a, g.value, 0) : select(a, 0, g.value);
    case Op::identity:
    case Op::add: return g.value;
    default: throw Error(fmt::format("{} has no derivative", name_of(op)));
  }
  // clang-format on
}

Var rule(const Var& y, const Adjoint& g, std::size_t input) {
  const Node& node = node_of(y);
  if (is_elementwise(node.op)) return elementwise_rule(y, g, input);
  const Var x = input_of(y, input);
  const auto axis = static_cast<int>(node.axis);
  switch (node.op) {
    case Op::sum:
      return broadcast(g.value, x.shape());
    case Op::max:
    case Op::min: {
      const Var winners = attains(x, y);
      return gate(winners, {chain_quotient(g, sum(winners, axis, Keep::yes)), g.guarded});
    }
    case Op::matmul:
      return matmul_rule(y, g, input);
    case Op::cholesky:
      return cholesky_rule(y, g);
    case Op::solve_triangular:
      return solve_rule(y, g, input);
    case Op::reshape:
      return reshape(g.value, x.shape());
    case Op::transpose:
      return transpose(g.value, axis, static_cast<int>(node.argument));
    case Op::scatter:
      return gather(g.value, input_of(y, 1));
    case Op::sum_tasks:
      return per_task(g.value, x.tasks());
    case Op::stack_tasks:
      return unstack_tasks(g.value, x.tasks());
    case Op::unstack_tasks:
      return stack_tasks(g.value);
    case Op::finish_distances:
      return distances_rule(y, g, input);
    case Op::broadcast:
    case Op::slice:
    case Op::gather:
    case Op::per_task:
    case Op::debug_print:
      return g.value;
    case Op::host_call:
      throw Error(
          fmt::format("the host function \"{}\" has no derivative: give it one with custom_vjp", node.name));
    default:
      throw Error(fmt::format("{} has no derivative", name_of(node.op)));
  }
}

}  // namespace

bool differentiable(const Node& node, std::size_t input) {
  if (uses_one_value_twice(node)) return input == (node.op == Op::finish_distances ? 2 : 0);
  switch (node.op) {
    case Op::stop_gradient:
    case Op::floor:
    case Op::less:
    case Op::less_equal:
    case Op::equal:
    case Op::attains:
    case Op::random:
      return false;
    case Op::gate:
    case Op::select:
      return input > 0;
    case Op::polygamma:
    case Op::sigmoid_slope:
    case Op::tanh_slope:
    case Op::gather:
    case Op::scatter:
      return input == 0;
    case Op::finish_distances:
      return input >= 2;
    default:
      return true;
  }
}

std::vector<Var> pull_back_concatenation(const Var& y, const Var& g) {
  const Node& node = node_of(y);
  std::vector<Var> parts;
  for (std::size_t begin = 0; parts.size() < node.inputs.size();) {
    const std::size_t end = begin + node_of(input_of(y, parts.size())).shape[node.axis];
    parts.push_back(slice(g, static_cast<int>(node.axis), begin, end));
    begin = end;
  }
  return parts;
}

Adjoint pull_back(const Var& y, const Adjoint& adjoint, std::size_t input) {
  const bool guards = made_by(y, Op::select) || made_by(y, Op::multiply_or_zero) ||
                      (made_by(y, Op::gate) && node_of(y).argument != 0);
  return {.value = rule(y, adjoint, input), .guarded = adjoint.guarded || guards};
}

}  // namespace tanml::autodiff::detail
