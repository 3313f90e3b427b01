#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numbers>
#include <numeric>

#include "tanml/autodiff/backend/scalar.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tape/graph.hpp"

namespace tanml::autodiff {

using detail::elementwise;
using detail::Op;

namespace {

/// As with predictions (n, 1) and targets (n), where NumPy's answer is seldom the one that was meant.
bool column_meets_lower_rank(const std::vector<Var>& operands) {
  std::size_t column_rank = 0;
  std::size_t other_rank = std::numeric_limits<std::size_t>::max();
  for (const Var& operand : operands) {
    const Shape shape = operand.shape();
    if (shape.empty()) continue;
    if (shape.back() == 1) {
      column_rank = std::max(column_rank, shape.size());
    } else {
      other_rank = std::min(other_rank, shape.size());
    }
  }
  return other_rank < column_rank;
}

Shape broadcast_shape(Op op, const std::vector<Var>& operands) {
  const auto refuse = [&](std::string_view why) {
    std::vector<std::string> shapes;
    shapes.reserve(operands.size());
    for (const Var& operand : operands) shapes.push_back(to_string(operand.shape()));
    return Error(fmt::format("{}: shapes {} {}", name_of(op), fmt::join(shapes, " and "), why));
  };
  Shape result;
  std::size_t largest = 0;
  for (const Var& operand : operands) {
    const Shape shape = operand.shape();
    largest = std::max(largest, element_count(shape));
    if (shape.size() > result.size()) result.insert(result.begin(), shape.size() - result.size(), 1);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      std::size_t& length = result[result.size() - shape.size() + axis];
      if (length != shape[axis] && length != 1 && shape[axis] != 1) throw refuse("do not broadcast");
      length = std::max(length, shape[axis]);
    }
  }
  if (element_count(result) > largest && column_meets_lower_rank(operands)) {
    throw refuse(
        fmt::format("would all be stretched to {}; if that is meant, give them one rank", to_string(result)));
  }
  return result;
}

}  // namespace

Var detail::elementwise(Op op, const std::vector<Var>& operands, std::uint64_t argument) {
  if (std::none_of(operands.begin(), operands.end(),
                   [](const Var& x) { return Access::graph(x) != nullptr; })) {
    std::array<double, 3> numbers{};
    std::transform(operands.begin(), operands.end(), numbers.begin(), Access::number);
    return formulas::apply(op, numbers[0], numbers[1], numbers[2], argument);
  }
  return record({.op = op, .shape = broadcast_shape(op, operands), .argument = argument}, operands);
}

#define TANML_DEFINE_1(name) \
  Var name(const Var& x) { return elementwise(Op::name, {x}); }
#define TANML_DEFINE_2(name) \
  Var name(const Var& a, const Var& b) { return elementwise(Op::name, {a, b}); }
#define TANML_DEFINE_3(name) \
  Var name(const Var& a, const Var& b, const Var& c) { return elementwise(Op::name, {a, b, c}); }
#define TANML_DEFINE(name, arity, formula) TANML_DEFINE_##arity(name)
TANML_PUBLIC_OPS(TANML_DEFINE)

Var operator-(const Var& x) { return elementwise(Op::negate, {x}); }
Var operator+(const Var& a, const Var& b) { return elementwise(Op::add, {a, b}); }
Var operator-(const Var& a, const Var& b) { return elementwise(Op::subtract, {a, b}); }
Var operator/(const Var& a, const Var& b) { return elementwise(Op::divide, {a, b}); }

Var operator*(const Var& a, const Var& b) {
  // A squared norm is smooth at the zero vector although the norm is not.
  if (detail::made_by(a, Op::norm_root) && detail::is_same(a, b)) return detail::input_of(a, 0);
  return elementwise(Op::multiply, {a, b});
}

Var pow(const Var& base, const Var& exponent) {
  if (detail::known_number(exponent) == 2) return square(base);
  return elementwise(Op::pow, {base, exponent});
}

Var clip(const Var& x, const Var& low, const Var& high) { return minimum(maximum(x, low), high); }
Var square(const Var& x) { return x * x; }
Var digamma(const Var& x) { return elementwise(Op::polygamma, {x, 0}); }
Var gelu(const Var& x) { return 0.5 * x * (1 + erf(x * (1 / std::numbers::sqrt2))); }

Var operator<(const Var& a, const Var& b) { return elementwise(Op::less, {a, b}); }
Var operator<=(const Var& a, const Var& b) { return elementwise(Op::less_equal, {a, b}); }
Var operator>(const Var& a, const Var& b) { return b < a; }
Var operator>=(const Var& a, const Var& b) { return b <= a; }

Var select(const Var& condition, const Var& a, const Var& b) {
  return elementwise(Op::select, {condition, a, b});
}

Var stop_gradient(const Var& x) {
  return detail::Access::graph(x) ? detail::record({.op = Op::stop_gradient, .shape = x.shape()}, {x}) : x;
}

Var random_uniform(const Shape& shape, std::uint64_t seed, const Var& iteration, const Var& task) {
  if (iteration.size() != 1 || task.size() != 1) {
    throw Error(fmt::format("random_uniform: each counter must be one number, but their shapes are {} and {}",
                            to_string(iteration.shape()), to_string(task.shape())));
  }
  if (element_count(shape) > std::size_t{1} << 24) {
    throw Error(fmt::format("random_uniform: shape {} has more than 2^24 elements", to_string(shape)));
  }
  std::vector<double> positions(element_count(shape));
  std::iota(positions.begin(), positions.end(), 0.0);
  const Tape tape = (detail::Access::graph(iteration) ? iteration : task).tape();
  return elementwise(
      Op::random,
      {reshape(iteration, {}), reshape(task, {}), tape.constant(Tensor(shape, std::move(positions)))}, seed);
}

}  // namespace tanml::autodiff
