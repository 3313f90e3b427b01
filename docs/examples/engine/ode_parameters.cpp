// Finds a pendulum's stiffness and damping from its path, through 1,000 Runge–Kutta steps.
#include <tanml/autodiff/loops.hpp>
#include <tanml/autodiff/ops.hpp>
#include <tanml/autodiff/optimisers.hpp>

#include <iostream>

using namespace tanml::autodiff;
using Vars = std::vector<Var>;

/// The angle after each step. The state is the angle and its speed.
Var path(const Var& p) {
  const auto slope = [&](const Var& y) {
    return stack({at(y, 1), -at(p, 0) * sin(at(y, 0)) - at(p, 1) * at(y, 1)});
  };
  const auto step = [&](const Vars& carry, const Vars& /*number*/) {
    constexpr double h = 0.005;
    const Var& y = carry[0];
    const Var k1 = slope(y);
    const Var k2 = slope(y + h / 2 * k1);
    const Var k3 = slope(y + h / 2 * k2);
    const Var k4 = slope(y + h * k3);
    const Var next = y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
    return Scanned{.carry = {next}, .outputs = {at(next, 0)}};
  };
  return scan(step, {p.tape().constant(Tensor({2}, {1, 0}))}, 1000).outputs[0];
}

int main() {
  const Tensor seen = evaluate(path(Tape().constant(Tensor({2}, {4, 0.3}))));
  const auto misfit = [&](const Vars& p) { return mean(square(path(p[0]) - p[0].tape().constant(seen))); };
  const Minimum best = minimize(misfit, {Tensor({2}, {3, 1})});
  std::cout << "stiffness " << best.arguments[0](0) << ", damping " << best.arguments[0](1) << ": "
            << best.reason << '\n';
  return best.converged ? 0 : 1;
}
