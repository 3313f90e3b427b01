// The backward pass, and the rules that it applies.
#pragma once

#include <cstddef>
#include <vector>

#include "tape/graph.hpp"

namespace tanml::autodiff::detail {

/// The derivative of the final result with respect to one value.
struct Adjoint {
  Var value;
  /// It came through a select, so a zero in it must cancel even a NaN or infinity. That costs a little time.
  bool guarded = false;
};

/// Whether derivatives flow into this input of the operation.
bool differentiable(const Node& node, std::size_t input);

/// What the adjoint of y adds to that of one of its inputs, before any sum over broadcast axes or tasks.
/// For a slice it covers only the part that was taken.
Adjoint pull_back(const Var& y, const Adjoint& adjoint, std::size_t input);

/// Records the gradient of the single number y with respect to each argument. The arguments are fresh
/// identity nodes, in the order recorded.
std::vector<Var> backward(const Var& y, const std::vector<Var>& arguments);

}  // namespace tanml::autodiff::detail
