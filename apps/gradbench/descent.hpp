// The gradient descent that the evals `particle` and `saddle` nest, in either mode of differentiation.
#pragma once

#include "gradbench/evals.hpp"

namespace tanml::apps::gradbench {

enum class Mode { forward, reverse };

/// The value and the gradient of f at the vector x. Forward mode takes a pass for each element.
autodiff::ValueAndGrad differentiate(Mode mode, const Function& f, const Var& x);

/// Where the descent from `start` stops, or NaN if it does not.
Var descend(Mode mode, const Function& f, const Var& start);

/// An eval whose functions "ff", "fr", "rf" and "rr" name the outer mode and then the inner one.
Eval in_all_modes(Workload (*prepare)(const Field& input, Mode outer, Mode inner));

}  // namespace tanml::apps::gradbench
