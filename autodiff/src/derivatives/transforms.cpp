#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "derivatives/backward.hpp"
#include "tanml/autodiff/derivatives.hpp"
#include "tanml/autodiff/loops.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::autodiff {
namespace {

using detail::common_tape;
using detail::filled;
using detail::fresh;
using detail::lifted;

/// The gradients of Σ valueᵢ · cotangentᵢ with respect to fresh variables.
std::vector<Var> pull(const std::vector<Var>& values, const std::vector<Var>& cotangents,
                      const std::vector<Var>& variables) {
  std::vector<detail::Seed> seeds;
  for (std::size_t i = 0; i < values.size(); ++i)
    seeds.push_back({values[i], {.value = lifted(cotangents[i], values[i].tape(), values[i].tasks())}});
  std::vector<detail::Accumulator> adjoints = detail::backward(seeds, variables);
  std::vector<Var> gradients;
  for (const Var& variable : variables) {
    const auto adjoint = adjoints[gradients.size()].finish(variable);
    gradients.push_back(adjoint ? adjoint->value : filled(variable, 0));
  }
  return gradients;
}

/// A function recorded at a point, to be differentiated there.
class Linearised {
 public:
  Linearised(std::string_view operation, const MultiFunction& f, const std::vector<Var>& arguments)
      : operation_(operation) {
    if (arguments.empty())
      throw Error(fmt::format("{}: there is no argument to differentiate by", operation));
    const Tape tape = common_tape(operation, arguments);
    for (const Var& argument : arguments) variables_.push_back(fresh(lifted(argument, tape)));
    value_ = lifted(f(variables_), tape);
    if (detail::Access::graph(value_) != detail::Access::graph(tape))
      throw Error(
          fmt::format("{}: the function's result and its arguments are on different tapes", operation));
  }

  const Var& value() const { return value_; }

  /// So that each task has a derivative of its own, and not the sum of all.
  void require_own_arguments() const {
    for (const Var& variable : variables_) {
      if (value_.tasks().shared() || variable.tasks() == value_.tasks()) continue;
      throw Error(
          fmt::format("{}: the result is per-task, but an argument is not on its task axis; "
                      "use sum_tasks on the result or per_task on the argument",
                      operation_));
    }
  }

  std::vector<Var> pull_back(const Var& cotangent) const {
    check_direction("cotangent", cotangent, value_);
    return pull({value_}, {cotangent}, variables_);
  }

  /// The pullback is linear in its cotangent, and its own pullback is its transpose: the Jacobian. So forward
  /// mode needs no rules of its own. The first pullback's numbers are not needed, and the compiler drops
  /// them.
  Var push_forward(const std::vector<Var>& tangents) {
    if (tangents.size() != variables_.size())
      throw Error(fmt::format("{}: got {} tangents for {} arguments", operation_, tangents.size(),
                              variables_.size()));
    for (std::size_t i = 0; i < tangents.size(); ++i) check_direction("tangent", tangents[i], variables_[i]);
    if (!has_forward_mode()) {
      throw Error(
          fmt::format("{}: forward mode needs each rule of custom_vjp to be linear in its cotangent, "
                      "and to pass it to no host_call",
                      operation_));
    }
    return pull(pulled_, tangents, {cotangent_})[0];
  }

  bool has_forward_mode() {
    if (pulled_.empty()) {
      cotangent_ = fresh(filled(value_, 1));
      pulled_ = pull_back(cotangent_);
      linear_ = !detail::nonlinear_rule_since(cotangent_);
    }
    return linear_;
  }

 private:
  void check_direction(std::string_view name, const Var& direction, const Var& of) const {
    common_tape(operation_, {direction, of});
    if (direction.shape() != of.shape()) {
      throw Error(fmt::format("{}: a {} has shape {}, but its value has shape {}", operation_, name,
                              to_string(direction.shape()), to_string(of.shape())));
    }
    if (!direction.tasks().shared() && direction.tasks() != of.tasks())
      throw Error(
          fmt::format("{}: a {} is per-task, but its value is not on its task axis", operation_, name));
  }

  std::string_view operation_;
  std::vector<Var> variables_;
  Var value_;
  Var cotangent_;
  std::vector<Var> pulled_;
  bool linear_ = false;
};

MultiFunction of_one(const Function& f) {
  return [&f](const std::vector<Var>& arguments) { return f(arguments[0]); };
}

/// A row for each unit vector in the shape of `like`: the flattened result of a linear map on it.
Var map_unit_vectors(const Function& linear, const Var& like) {
  // Unrolled passes run side by side, but past a few dozen their compile time counts for more.
  constexpr std::size_t most_unrolled = 32;
  Tensor counting = Tensor::full(like.shape(), 0);
  std::iota(counting.values<double>().begin(), counting.values<double>().end(), 0.0);
  const Var positions = like.tape().constant(counting);
  const auto row = [&](const Var& position) { return flatten(linear(equal(positions, position))); };
  if (like.size() > most_unrolled) {
    const auto step = [&](const std::vector<Var>& /*carry*/, const std::vector<Var>& position) {
      return Scanned{.outputs = {row(position[0])}};
    };
    return scan(step, {}, {flatten(positions)}).outputs[0];
  }
  std::vector<Var> rows;
  for (const double position : counting.values<double>())
    rows.push_back(like.size() == 1 ? flatten(linear(filled(like, 1))) : row(position));
  return stack(rows);
}

}  // namespace

ValueAndGrad value_and_grad(const MultiFunction& f, const std::vector<Var>& arguments) {
  const Linearised at("grad", f, arguments);
  if (at.value().size() != 1) {
    throw Error(fmt::format("grad: the function must return one number, but returned shape {}",
                            to_string(at.value().shape())));
  }
  at.require_own_arguments();
  return {.value = at.value(), .gradients = at.pull_back(filled(at.value(), 1))};
}

Var grad(const Function& f, const Var& x) { return value_and_grad(of_one(f), {x}).gradients[0]; }

ValueAndPullback vjp(const MultiFunction& f, const std::vector<Var>& arguments) {
  const Linearised at("vjp", f, arguments);
  at.require_own_arguments();
  return {.value = at.value(), .pullback = [at](const Var& cotangent) { return at.pull_back(cotangent); }};
}

ValueAndTangent jvp(const MultiFunction& f, const std::vector<Var>& arguments,
                    const std::vector<Var>& tangents) {
  Linearised at("jvp", f, arguments);
  return {.value = at.value(), .tangent = at.push_forward(tangents)};
}

ValueAndTangent jvp(const Function& f, const Var& x, const Var& tangent) {
  return jvp(of_one(f), std::vector{x}, std::vector{tangent});
}

Var hessian_vector_product(const Function& f, const Var& x, const Var& direction) {
  if (direction.shape() != x.shape()) {
    throw Error(fmt::format("hessian_vector_product: the point has shape {}, but the direction {}",
                            to_string(x.shape()), to_string(direction.shape())));
  }
  return grad([&](const Var& point) { return sum(grad(f, point) * direction); }, x);
}

Var jacobian(const Function& f, const Var& x) {
  Linearised at("jacobian", of_one(f), {x});
  at.require_own_arguments();
  const Var& y = at.value();
  // A shared result has a derivative for each task of a per-task argument, which only reverse mode keeps
  // apart.
  const Var matrix =
      x.size() < y.size() && x.tasks() == y.tasks() && at.has_forward_mode()
          ? transpose(map_unit_vectors([&](const Var& unit) { return at.push_forward({unit}); }, x))
          : map_unit_vectors([&](const Var& unit) { return at.pull_back(unit)[0]; }, y);
  return reshape(matrix, detail::prefixed(y.shape(), x.shape()));
}

Var hessian(const Function& f, const Var& x) {
  return jacobian([&](const Var& point) { return grad(f, point); }, x);
}

MultiFunction custom_vjp(MultiFunction f, BackwardRule backward) {
  if (!f || !backward) throw Error("custom_vjp: needs a function and a rule");
  const auto rule = std::make_shared<const detail::Payload>(std::move(backward));
  return [f = std::move(f), rule](std::vector<Var> arguments) {
    const Tape tape = common_tape("custom_vjp", arguments);
    std::vector<Var> fixed;
    fixed.reserve(arguments.size());
    for (const Var& argument : arguments) fixed.push_back(stop_gradient(lifted(argument, tape)));
    const Var y = f(fixed);
    arguments.insert(arguments.begin(), y);
    return detail::record({.op = detail::Op::custom, .shape = y.shape(), .tasks = y.tasks(), .payload = rule},
                          arguments);
  };
}

}  // namespace tanml::autodiff
