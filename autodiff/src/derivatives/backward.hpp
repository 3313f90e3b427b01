// The backward pass, and the rules that it applies.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "derivatives/accumulator.hpp"

namespace tanml::autodiff::detail {

/// Whether derivatives flow into this input of the operation.
bool differentiable(const Node& node, std::size_t input);

/// What the adjoint of y adds to that of one of its inputs, before any sum over broadcast axes or tasks.
/// For a slice or a gather it covers only the part that was taken.
Adjoint pull_back(const Var& y, const Adjoint& adjoint, std::size_t input);

/// The same for all inputs at once.
std::vector<Var> pull_back_concatenation(const Var& y, const Var& g);

/// From the adjoints of some of a loop's results, the contributions to those of its active inputs, by index.
std::multimap<std::size_t, Adjoint> pull_back_loop(const Var& loop,
                                                   const std::map<std::size_t, Adjoint>& results,
                                                   const std::vector<bool>& active_inputs);

/// The same for a function that has a rule of its own.
std::multimap<std::size_t, Adjoint> pull_back_custom(const Var& y, const Adjoint& adjoint,
                                                     const std::vector<bool>& active_inputs);

/// Whether such a rule, applied since this value was recorded, was not linear in its cotangent.
bool nonlinear_rule_since(const Var& cotangent);

/// For each node of the graph, whether it is a leaf, or lies between the leaves and the roots and has a
/// derivative with respect to a leaf.
std::vector<bool> find_active(const Graph& graph, const std::vector<NodeId>& leaves,
                              const std::vector<NodeId>& roots);

/// The same for a loop's variables, captures and body.
std::vector<bool> find_active_in_loop(const Var& loop, const std::vector<bool>& active_inputs);

struct Seed {
  Var value;
  Adjoint adjoint;  ///< In the value's shape, and on its task axis.
};

/// Records what flows back from the seeds to each of the leaves, which are distinct. Nothing flows on from a
/// leaf.
std::vector<Accumulator> backward(const std::vector<Seed>& seeds, const std::vector<Var>& leaves);

}  // namespace tanml::autodiff::detail
