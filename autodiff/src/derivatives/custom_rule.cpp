// A user's own rule, from custom_vjp. Forward mode transposes the backward pass, which is right only if that
// is linear in its cotangent. The built-in rules are, and a user's is examined here.
#include <fmt/format.h>

#include <set>

#include "derivatives/backward.hpp"

namespace tanml::autodiff::detail {
namespace {

/// The argument of an identity that marks a term as not linear.
constexpr std::uint64_t nonlinear_mark = 1;

/// Whether the operation is linear in those of its inputs together. Loops and custom functions are trusted.
bool is_linear_in(Op op, const std::vector<std::size_t>& inputs) {
  switch (op) {
    case Op::multiply:
    case Op::multiply_or_zero:
    case Op::matmul:
      return inputs.size() == 1;
    case Op::divide:
      return inputs == std::vector<std::size_t>{0};
    case Op::solve_triangular:
      return inputs == std::vector<std::size_t>{1};
    case Op::identity:
    case Op::negate:
    case Op::add:
    case Op::subtract:
    case Op::gate:
    case Op::select:
      return true;
    case Op::max:
    case Op::min:
    case Op::cholesky:
    case Op::finish_distances:
    case Op::host_call:
      return false;
    default:
      return !is_elementwise(op);
  }
}

bool is_zeros(Var x) {
  while (made_by(x, Op::broadcast) || made_by(x, Op::per_task)) x = input_of(x, 0);
  return known_number(x) == 0;
}

bool is_linear(const Var& term, const Var& cotangent) {
  const Graph& graph = *Access::graph(term);
  const std::vector<bool> active = find_active(graph, {Access::id(cotangent)}, {Access::id(term)});
  if (!active[Access::id(term)]) return false;
  for (std::set<NodeId> pending{Access::id(term)}; *pending.rbegin() != Access::id(cotangent);) {
    const Node& node = graph[pending.extract(std::prev(pending.end())).value()];
    std::vector<std::size_t> varying;
    for (std::size_t input = 0; input < node.inputs.size(); ++input) {
      if (!active[node.inputs[input]]) continue;
      if (differentiable(node, input)) pending.insert(node.inputs[input]);
      varying.push_back(input);
    }
    if (!is_linear_in(node.op, varying)) return false;
  }
  return true;
}

/// The rule knows nothing of guards, so where the whole result was not taken, its NaN is dropped here.
Var without_unused_nan(const Var& term, const Var& cotangent) {
  Var size = sum(abs(cotangent));
  if (!size.tasks().shared() && size.tasks() != term.tasks()) size = sum_tasks(size);
  return zero_unused_nonfinite(term, equal(size, 0));
}

}  // namespace

std::multimap<std::size_t, Adjoint> pull_back_custom(const Var& y, const Adjoint& adjoint,
                                                     const std::vector<bool>& active_inputs) {
  // The node's inputs are the function's result, and then its arguments.
  if (active_inputs[0])
    throw Error(
        "custom_vjp: the function captures a value that is being differentiated; pass it as an argument");
  std::vector<Var> arguments;
  for (std::size_t input = 1; input < active_inputs.size(); ++input) arguments.push_back(input_of(y, input));
  const Var cotangent = fresh(adjoint.value);
  const std::vector<Var> given = std::get<BackwardRule>(*node_of(y).payload)(arguments, y, cotangent);
  if (given.size() != arguments.size())
    throw Error(
        fmt::format("custom_vjp: the rule gave {} values for {} arguments", given.size(), arguments.size()));

  std::multimap<std::size_t, Adjoint> terms;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!active_inputs[i + 1] || is_zeros(given[i])) continue;
    if (given[i].shape() != arguments[i].shape()) {
      throw Error(fmt::format("custom_vjp: the rule gave shape {} for argument {}, which has shape {}",
                              to_string(given[i].shape()), i, to_string(arguments[i].shape())));
    }
    Var term = lifted(given[i], common_tape("custom_vjp", {y, given[i]}), arguments[i].tasks());
    if (!is_linear(term, cotangent))
      term = record({.op = Op::identity, .shape = term.shape(), .argument = nonlinear_mark}, {term});
    if (adjoint.guarded) term = without_unused_nan(term, cotangent);
    terms.emplace(i + 1, Adjoint{term, adjoint.guarded});
  }
  return terms;
}

bool nonlinear_rule_since(const Var& cotangent) {
  const Graph& graph = *Access::graph(cotangent);
  for (NodeId id = Access::id(cotangent); id < graph.size(); ++id) {
    if (graph[id].op == Op::identity && graph[id].argument == nonlinear_mark) return true;
  }
  return false;
}

}  // namespace tanml::autodiff::detail
