// Optimisers: steps that are recorded on the tape, and a search for a minimum that runs on the host.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tanml/autodiff/plan.hpp"

namespace tanml::autodiff {

// ---- On the tape ----
// A state is one list that begins with the parameters, so it can be a scan's carry or a CompiledFunction's
// arguments. `step` takes a state and a gradient for each parameter, and gives the next state. A setting may
// be a value on the tape, which can follow a schedule or be differentiated by.

/// v ← g + momentum · v, and θ ← θ − rate · v. After the parameters, the state has v for each.
struct Sgd {
  Var rate = 0.01;
  Var momentum = 0;

  std::vector<Var> start(const std::vector<Var>& parameters) const;
  std::vector<Tensor> start(const std::vector<Tensor>& parameters) const;
  std::vector<Var> step(const std::vector<Var>& state, const std::vector<Var>& gradients) const;
};

/// Kingma and Ba's method. After the parameters, the state has the decayed sum of each one's gradients, then
/// of their squares, and last the two decayed counts of steps. A step's derivatives are finite where a
/// gradient is 0.
struct Adam {
  Var rate = 0.001;
  Var beta1 = 0.9;
  Var beta2 = 0.999;
  Var epsilon = 1e-8;
  /// A factor on the rate, which optimisers with different rates can share.
  Var schedule = 1;

  std::vector<Var> start(const std::vector<Var>& parameters) const;
  std::vector<Tensor> start(const std::vector<Tensor>& parameters) const;
  std::vector<Var> step(const std::vector<Var>& state, const std::vector<Var>& gradients) const;
};

// ---- On the host ----

struct MinimizeOptions {
  /// The search ends when no entry of the gradient is larger. With 0 it goes on as far as rounding allows.
  double gradient_tolerance = 1e-8;
  std::size_t max_evaluations = 10'000;
  Device device{};
  Precision precision = Precision::float64;
};

struct Minimum {
  std::vector<Tensor> arguments{};  ///< The best that were tried.
  double value = 0;
  std::size_t evaluations = 0;  ///< Of the value with its gradient.
  /// The gradient is within the tolerance, or is so small that rounding hides any further fall in the value.
  bool converged = false;
  std::string reason{};  ///< Why the search ended, for people to read.
};

/// A local minimum of a smooth `f`, which returns one number, by L-BFGS. It steps back from a point where the
/// value or the gradient is not finite, but throws if the start is one. `f` is as for CompiledFunction.
Minimum minimize(const MultiFunction& f, const std::vector<Tensor>& start,
                 const MinimizeOptions& options = {});

}  // namespace tanml::autodiff
