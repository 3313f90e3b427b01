// Derivatives are recorded on the tape like any other operation, so they nest to any order.
// Each is taken with respect to the function's argument alone, even if the function also captures that value.
#pragma once

#include <functional>
#include <vector>

#include "tanml/autodiff/tape.hpp"

namespace tanml::autodiff {

using Function = std::function<Var(const Var&)>;
using MultiFunction = std::function<Var(const std::vector<Var>&)>;
using TupleFunction = std::function<std::vector<Var>(const std::vector<Var>&)>;

struct ValueAndGrad {
  Var value;
  std::vector<Var> gradients;  ///< One for each argument, in its shape.
};

/// `f` returns one number. If that is per-task, the arguments must be too, and each task gets its own
/// gradient.
ValueAndGrad value_and_grad(const MultiFunction& f, const std::vector<Var>& arguments);
Var grad(const Function& f, const Var& x);

struct ValueAndPullback {
  Var value;
  /// Takes a cotangent in the value's shape, and gives its product with the Jacobian of each argument.
  std::function<std::vector<Var>(const Var& cotangent)> pullback;
};

/// Reverse mode, for a result of any shape. The pullback may be called many times.
ValueAndPullback vjp(const MultiFunction& f, const std::vector<Var>& arguments);

struct ValueAndTangent {
  Var value;
  Var tangent;
};

/// Forward mode: the derivative of `f` along the tangents, one in the shape of each argument.
ValueAndTangent jvp(const MultiFunction& f, const std::vector<Var>& arguments,
                    const std::vector<Var>& tangents);
ValueAndTangent jvp(const Function& f, const Var& x, const Var& tangent);

/// The Hessian of `f` at x times `direction`, without forming the Hessian.
Var hessian_vector_product(const Function& f, const Var& x, const Var& direction);

/// Has the axes of f(x), then those of x. It takes a forward pass for each element of x, or a backward pass
/// for each element of f(x), whichever are fewer.
Var jacobian(const Function& f, const Var& x);
Var hessian(const Function& f, const Var& x);

/// Gives the cotangent's product with the Jacobian of each argument, in that argument's shape. A plain 0
/// stands for zeros. Where select drops only part of the result, the rule must itself keep a NaN out of
/// that part, as `select(cotangent, cotangent * slope, 0)` does for first derivatives.
using BackwardRule = std::function<std::vector<Var>(const std::vector<Var>& arguments, const Var& result,
                                                    const Var& cotangent)>;

/// `f`, with `backward` as its derivative. Forward mode and higher orders come from differentiating that
/// rule, and forward mode needs it to be linear in the cotangent. Pass every Var that either function needs
/// as an argument: the tape keeps the rule, so a Var captured by it would keep the tape alive for good.
MultiFunction custom_vjp(MultiFunction f, BackwardRule backward);

}  // namespace tanml::autodiff
