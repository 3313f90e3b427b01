// Makes a function of the host an operation: Lambert's W, which solves w exp(w) = x.
#include <tanml/autodiff/derivatives.hpp>
#include <tanml/autodiff/ops.hpp>
#include <tanml/autodiff/plan.hpp>

#include <cmath>
#include <iostream>

using namespace tanml::autodiff;
using Vars = std::vector<Var>;

/// By Newton's method, for x ≥ 0.
Tensor solve_on_host(const std::vector<Tensor>& arguments) {
  Tensor result = arguments[0];
  for (double& x : result.values<double>()) {
    double w = std::log1p(x);
    for (int step = 0; step < 30; ++step) w -= (w - x * std::exp(-w)) / (1 + w);
    x = w;
  }
  return result;
}

Var lambert_w(const Var& x) {
  const auto value = [](const Vars& in) { return host_call("lambert_w", solve_on_host, in, in[0].shape()); };
  const auto backward = [](const Vars& /*in*/, const Var& w, const Var& cotangent) {
    return Vars{cotangent * exp(-w) / (1 + w)};
  };
  return custom_vjp(value, backward)({x});
}

int main() {
  const Var x = Tape().constant(Tensor({}, {1}));
  std::cout << "W " << evaluate(lambert_w(x)) << ", slope " << evaluate(grad(lambert_w, x)) << ", curvature "
            << evaluate(hessian(lambert_w, x)) << '\n';
}
