// Loops whose body is recorded and compiled once, however many steps they take. They nest, and have
// derivatives of any order.
//
// A body may capture other values, and derivatives reach those too. It may be called more than once, and must
// record the same each time. What it computes from its arguments may leave it only as its result.
// A derivative keeps the state of every step, and computes each step again. A loop has at most 2²⁴ steps.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "tanml/autodiff/derivatives.hpp"

namespace tanml::autodiff {

/// What one step of a scan gives, and what the whole scan does.
struct Scanned {
  /// For the next step, in the shapes that it came in. Of the whole scan, that of the last step.
  std::vector<Var> carry;
  /// Of the whole scan, each has a row for each step.
  std::vector<Var> outputs{};
};

using ScanBody = std::function<Scanned(const std::vector<Var>& carry, const std::vector<Var>& inputs)>;

/// Takes a step for each row of the inputs, along their first axis.
Scanned scan(const ScanBody& body, const std::vector<Var>& carry, const std::vector<Var>& inputs);
/// The body's only input is the number of the step, from 0.
Scanned scan(const ScanBody& body, const std::vector<Var>& carry, std::size_t steps);

struct Iterated {
  std::vector<Var> state;
  Var steps;     ///< How many were taken.
  Var finished;  ///< 1 if the condition ended the loop, and 0 if the bound did.
};

/// Replaces the state by body(state) while condition(state), one number, is not 0, but at most `max_steps`
/// times. If the condition is per-task, each task stops by itself: the body, with any host_call in it, still
/// runs on its last state while others go on, but the result is dropped.
Iterated while_loop(const MultiFunction& condition, const TupleFunction& body, const std::vector<Var>& state,
                    std::size_t max_steps);

}  // namespace tanml::autodiff
