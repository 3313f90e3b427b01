// The system y₀′ = x₀, yᵢ′ = xᵢ yᵢ₋₁, from y = 0 at time 0 to time 2, by the classical Runge–Kutta method.
#include "gradbench/evals.hpp"

namespace tanml::apps::gradbench {
namespace ode {
namespace {

constexpr double end_time = 2;

Var solution(const Var& x, std::size_t steps) {
  const std::size_t n = x.size();
  const double h = end_time / static_cast<double>(steps);
  const auto slope = [&](const Var& y) {
    return n == 1 ? x
                  : autodiff::concatenate({slice(x, 0, 0, 1), slice(x, 0, 1, n) * slice(y, 0, 0, n - 1)}, 0);
  };
  const auto step = [&](const Vars& carry, const Vars&) {
    const Var& y = carry[0];
    const Var k1 = slope(y);
    const Var k2 = slope(y + h / 2 * k1);
    const Var k3 = slope(y + h / 2 * k2);
    const Var k4 = slope(y + h * k3);
    return autodiff::Scanned{{y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)}};
  };
  return autodiff::scan(step, {constant_vector(x, std::vector<double>(n))}, steps).carry[0];
}

Workload primal(const Field& input) {
  const std::size_t steps = input["s"].count(1);
  return value_of([=](const Var& x) { return solution(x, steps); }, input["x"].tensor({any_length}));
}

Workload gradient(const Field& input) {
  const std::size_t steps = input["s"].count(1);
  const auto last = [=](const Var& x) { return at(solution(x, steps), x.size() - 1); };
  return gradient_of(last, input["x"].tensor({any_length}));
}

}  // namespace
}  // namespace ode

Eval ode_eval() { return {{"primal", ode::primal}, {"gradient", ode::gradient}}; }

}  // namespace tanml::apps::gradbench
