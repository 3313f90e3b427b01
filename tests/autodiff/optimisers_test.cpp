#include "tanml/autodiff/optimisers.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "support/devices.hpp"
#include "support/messages.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/ops.hpp"

using namespace tanml;
using namespace tanml::autodiff;

namespace {

using Values = std::vector<Var>;

/// The first parameter after some steps on θ², whose gradient is 2θ.
template <class Optimiser>
Var descend_square(const Optimiser& optimiser, const Var& theta, int steps) {
  Values state = optimiser.start({theta});
  for (int step = 0; step < steps; ++step) state = optimiser.step(state, {2 * state[0]});
  return state[0];
}

Var rosenbrock(const Values& x) { return square(1 - x[0]) + 100 * square(x[1] - square(x[0])); }

std::vector<Tensor> rosenbrock_start() { return {Tensor({}, {-1.2}), Tensor({}, {1})}; }

}  // namespace

TEST_CASE("SGD with momentum takes the steps worked out by hand") {
  // The velocities are 2 and 1.6 + 1.
  const Var theta = descend_square(Sgd{.rate = 0.1, .momentum = 0.5}, Tape().constant(Tensor({}, {1})), 2);
  CHECK(evaluate(theta).item() == doctest::Approx(1 - 0.2 - 0.26).epsilon(1e-14));
}

TEST_CASE("Adam takes the steps of Kingma and Ba's Algorithm 1, for each task") {
  Tensor expected({2}, {1, -3});
  for (double& theta : expected.values<double>()) {
    double m = 0;
    double v = 0;
    for (int t = 1; t <= 5; ++t) {
      m = 0.9 * m + 0.1 * 2 * theta;
      v = 0.999 * v + 0.001 * 4 * theta * theta;
      theta -= 0.1 * m / (1 - std::pow(0.9, t)) / (std::sqrt(v / (1 - std::pow(0.999, t))) + 1e-8);
    }
  }
  const Tape tape;
  const Var theta = unstack_tasks(tape.constant(Tensor({2}, {1, -3})), tape.task_axis(2));
  for (const Device& device : test::cpu_devices())
    CHECK(relative_error(evaluate(descend_square(Adam{.rate = 0.1}, theta, 5), device), expected) < 1e-12);
}

TEST_CASE("an optimiser refuses a state that is not its own, and an impossible setting") {
  const Var w = Tape().input("w", {2});
  CHECK_FAILS(Adam().step({w}, {w}), "Adam: 1 gradients need a state of 5 values");
  CHECK_FAILS(Sgd().step({w, w}, {sum(w)}), "gradient 0 has shape (), but entry 0 of the state has (2)");
  CHECK_FAILS(descend_square(Adam{.beta2 = 1}, w, 1), "Adam: beta2 is 1, but must be in [0, 1)");
  CHECK_FAILS(descend_square(Sgd{.rate = -1}, w, 1), "Sgd: rate is -1");
}

TEST_CASE("an optimiser's state can be a compiled function's arguments") {
  const Adam adam{.rate = 0.1};
  CompiledFunction step([&](const Values& state) { return adam.step(state, {2 * (state[0] - 3)}); });
  std::vector<Tensor> state = adam.start({Tensor({2}, {0, 5})});
  for (int iteration = 0; iteration < 300; ++iteration) state = step(state);
  CHECK(relative_error(state[0], Tensor({2}, {3, 3})) < 1e-5);
}

TEST_CASE("minimize finds the minimum of Rosenbrock's function, whatever its scale") {
  for (const double scale : {1e-12, 1.0, 1e12}) {
    const Minimum found = minimize([&](const Values& x) { return scale * (1 + rosenbrock(x)); },
                                   rosenbrock_start(), {.gradient_tolerance = 0});
    INFO(scale, ": ", found.reason);
    CHECK(found.converged);
    CHECK(found.value / scale == doctest::Approx(1).epsilon(1e-12));
    CHECK(found.arguments[1].item() == doctest::Approx(1).epsilon(1e-6));
    CHECK(found.evaluations < 150);
  }
  const Minimum rough = minimize(rosenbrock, rosenbrock_start(), {.precision = Precision::float32});
  CHECK(rough.converged);
  CHECK(rough.arguments[1].item() == doctest::Approx(1).epsilon(1e-3));
}

TEST_CASE("minimize steps back from where the function is NaN") {
  for (const double best : {1e-9, 1e-3, 0.5}) {
    const Minimum found = minimize([&](const Values& x) { return sum(x[0] / best - log(x[0])); },
                                   {Tensor({2}, {1.5 * best, 40 * best})});
    INFO(best, ": ", found.reason);
    CHECK(found.converged);
    CHECK(relative_error(found.arguments[0], Tensor({2}, {best, best}), 0) < 1e-6);
  }
}

TEST_CASE("minimize does not claim a minimum that it has not found") {
  const Minimum cut_short = minimize(rosenbrock, rosenbrock_start(), {.max_evaluations = 5});
  CHECK_FALSE(cut_short.converged);
  CHECK(cut_short.evaluations == 5);
  CHECK_CONTAINS(cut_short.reason, "max_evaluations");
  const std::vector<Tensor> one{Tensor({}, {1})};
  CHECK_FALSE(minimize([](const Values& x) { return x[0]; }, one).converged);
  CHECK_FALSE(minimize([](const Values& x) { return sqrt(x[0] - 0.3); }, one).converged);
  const Minimum misled = minimize([](const Values& x) { return stop_gradient(2 * x[0]) - x[0]; }, one);
  CHECK_FALSE(misled.converged);
  CHECK_CONTAINS(misled.reason, "wrong derivative");
  const auto offset = [](const Values& x) { return 1e6 + square(stop_gradient(2 * x[0]) - x[0] - 3); };
  CHECK_FALSE(minimize(offset, one).converged);
}

TEST_CASE("minimize names the operation that gives NaN at the start") {
  CHECK_FAILS(minimize([](const Values& x) { return sqrt(x[0]); }, {Tensor({}, {-2})}),
              "the value is not finite at the start: sqrt(-2) gave NaN");
  CHECK_FAILS(minimize([](const Values& x) { return log(x[0]); }, {Tensor({}, {0})}),
              "infinite at the start");
}
