#include <fmt/format.h>

#include "derivatives/backward.hpp"
#include "tanml/autodiff/derivatives.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::autodiff {
namespace {

/// A node that nothing else uses yet, so that nested derivatives cannot mistake each other's variables.
Var fresh(const Var& x) { return detail::record({.op = detail::Op::identity, .shape = x.shape()}, {x}); }

std::vector<Var> checked_backward(const Var& y, const std::vector<Var>& arguments) {
  using detail::Access;
  if (y.size() != 1) {
    throw Error(fmt::format("grad: the function must return one number, but returned shape {}",
                            to_string(y.shape())));
  }
  for (const Var& argument : arguments) {
    if (Access::graph(argument) != Access::graph(Access::graph(y) ? y : arguments.front())) {
      throw Error("grad: the function's result and its arguments are on different tapes");
    }
    if (!y.tasks().shared() && argument.tasks() != y.tasks()) {
      throw Error(
          "grad: the result is per-task, but an argument is not on its task axis; "
          "use sum_tasks on the result or per_task on the argument");
    }
  }
  return detail::backward(y, arguments);
}

}  // namespace

ValueAndGrad value_and_grad(const MultiFunction& f, const std::vector<Var>& arguments) {
  if (arguments.empty()) throw Error("grad: there is no argument to differentiate by");
  std::vector<Var> variables;
  variables.reserve(arguments.size());
  for (const Var& argument : arguments) variables.push_back(fresh(argument));
  const Var y = f(variables);
  return {.value = y, .gradients = checked_backward(y, variables)};
}

Var grad(const Function& f, const Var& x) {
  return value_and_grad([&](const std::vector<Var>& arguments) { return f(arguments[0]); }, {x}).gradients[0];
}

Var hessian_vector_product(const Function& f, const Var& x, const Var& direction) {
  if (direction.shape() != x.shape()) {
    throw Error(fmt::format("hessian_vector_product: the point has shape {}, but the direction {}",
                            to_string(x.shape()), to_string(direction.shape())));
  }
  return grad([&](const Var& point) { return sum(grad(f, point) * direction); }, x);
}

Var jacobian(const Function& f, const Var& x) {
  const Var variable = fresh(x);
  const Var y = f(variable);
  // Taking the elements first keeps each backward pass from walking over the earlier ones.
  std::vector<Var> rows;
  for (std::size_t position = 0; position < y.size(); ++position) {
    rows.push_back(y.size() == 1 ? y : at(flatten(y), position));
  }
  for (Var& row : rows) row = checked_backward(row, {variable})[0];
  return reshape(stack(rows), detail::prefixed(y.shape(), x.shape()));
}

Var hessian(const Function& f, const Var& x) {
  return jacobian([&](const Var& point) { return grad(f, point); }, x);
}

}  // namespace tanml::autodiff
