#include "tanml/autodiff/check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

#include "support/messages.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/random.hpp"

namespace tanml::autodiff::check_test {
namespace {

using Args = const std::vector<Var>&;
using doctest::Approx;

constexpr double infinity = std::numeric_limits<double>::infinity();

Tensor three_numbers() { return {{3}, {0.3, -1.1, 0.8}}; }

/// x³, whose gradient comes out as 2x², a third too small.
Var miscubed(const Var& x) { return square(x) * stop_gradient(x); }

double worst_order(const MultiFunction& f, const std::vector<Tensor>& arguments) {
  return std::ranges::max(check_derivatives(f, arguments));
}

TEST_CASE("check_derivatives fails at every order a function that is not finite") {
  const std::vector<MultiFunction> functions{[](Args x) { return sqrt(-1 - square(x[0])); },
                                             [](Args x) { return x[0] + std::nan(""); },
                                             [](Args x) { return x[0] + infinity; }};
  for (const MultiFunction& f : functions)
    CHECK(check_derivatives(f, {three_numbers()}) == std::vector(3, infinity));
  CHECK(check_derivatives([](Args x) { return sqrt(x[0]); }, {Tensor({2}, {1, 0})}).front() == infinity);
}

TEST_CASE("check_derivatives finds a gradient a third off at any scale") {
  for (const double scale : {1e-100, 1e-7, 1.0, 1e7, 1e100}) {
    CAPTURE(scale);
    CHECK(check_derivatives([&](Args x) { return scale * miscubed(x[0]); }, {three_numbers()}).front() ==
          Approx(1.0 / 3));
  }
}

TEST_CASE("check_derivatives finds a small wrong term beside a large right one") {
  const auto offset = [](Args x) { return 1 + 1e-7 * miscubed(x[0]); };
  CHECK(check_derivatives(offset, {three_numbers()}).front() > 0.3);
  const auto two = [](Args x) { return sin(x[0]) + 1e-7 * miscubed(x[1]); };
  CHECK(check_derivatives(two, {three_numbers(), three_numbers()}).front() > 0.3);
  const auto missing = [](Args x) { return 1e-7 * stop_gradient(x[0]); };
  CHECK(check_derivatives(missing, {three_numbers()}).front() == 1);
}

TEST_CASE("check_derivatives lets no wrong derivative hide behind truncation") {
  const auto beside_a_steep_entry = [](Args x) { return log(at(x[0], 0)) + miscubed(at(x[0], 1)); };
  CHECK(check_derivatives(beside_a_steep_entry, {Tensor({2}, {1e-4, 2})}).front() ==
        Approx(4e-4).epsilon(1e-5));
  const auto wave = [](Args x) { return sin(3000 * x[0]); };
  const auto slightly_off = [&](Args x) { return 0.999 * wave(x) + 0.001 * stop_gradient(wave(x)); };
  CHECK(check_derivatives(wave, {three_numbers()}).front() < 1e-8);
  CHECK(check_derivatives(slightly_off, {three_numbers()}).front() > 5e-4);
}

TEST_CASE("check_derivatives passes right derivatives at any scale, even those that are 0") {
  const std::vector<Function> functions{[](const Var& x) { return sin(x); },
                                        [](const Var& x) { return square(x); },
                                        [](const Var& x) { return sum(softmax(x, 0)); },
                                        [](const Var& x) { return sum(softmax(x, 0)) - 1; },
                                        [](const Var& x) { return square(sin(x)) + square(cos(x)) - 1; },
                                        [](const Var& x) { return log(exp(x)) - x; },
                                        [](const Var& x) { return tanh(x + 14); },
                                        [](const Var& x) { return 1e6 + square(x); },
                                        [](const Var& /*x*/) { return Var(2); }};
  Random random(0);
  for (const double scale : {1e-100, 1e-7, 1.0, 1e7, 1e100}) {
    for (std::size_t index = 0; index < functions.size(); ++index) {
      INFO("function ", index, " times ", scale);
      const auto scaled = [&](Args x) { return scale * functions[index](x[0]); };
      CHECK(worst_order(scaled, {random.normal_tensor({3})}) < 1e-8);
    }
  }
}

TEST_CASE("check_derivatives passes stationary points and huge or infinite arguments") {
  CHECK(worst_order([](Args x) { return 1e7 * x[0] * square(x[0]); }, {Tensor({}, {0})}) < 1e-8);
  const auto rosenbrock = [](Args x) { return square(1 - x[0]) + 100 * square(x[1] - square(x[0])); };
  CHECK(worst_order(rosenbrock, {Tensor({}, {1}), Tensor({}, {1})}) < 1e-8);
  CHECK(worst_order([](Args x) { return sqrt(x[0]); }, {Tensor({}, {1e13})}) < 1e-8);
  CHECK(worst_order([](Args x) { return exp(x[0]); }, {Tensor({3}, {-infinity, -1e30, 1})}) < 1e-8);
}

TEST_CASE(
    "check_derivatives passes a function that cancellation has left flat, but not a floor with a slope") {
  CHECK(worst_order([](Args x) { return log(1 + exp(x[0] - 32)); }, {three_numbers()}) < 1e-8);
  CHECK(worst_order([](Args x) { return log(exp(x[0])) - x[0]; }, {Tensor({3}, {2.1, -2.2, 3.3})}) < 1e-8);
  const auto straight_through = [](Args x) { return 1e-7 * (floor(x[0]) + (x[0] - stop_gradient(x[0]))); };
  CHECK(check_derivatives(straight_through, {three_numbers()}).front() == 1);
}

TEST_CASE("check_derivatives does not take a jump, a kink or a bad step for rounding") {
  CHECK(worst_order([](Args x) { return 1e-9 * floor(x[0]); }, {Tensor({}, {1})}) > 0.1);
  CHECK(check_derivatives([](Args x) { return abs(x[0]); }, {Tensor({}, {3e-6})}).front() > 0.1);
  CHECK(check_derivatives([](Args x) { return sin(1e6 * x[0]); }, {three_numbers()}).front() > 0.1);
  for (const double step : {1e-15, 0.5}) {
    CHECK(
        check_derivatives([](Args x) { return miscubed(x[0]); }, {three_numbers()}, {.step = step}).front() >
        0.1);
  }
}

TEST_CASE("a check says what to do about a captured Var, and that works") {
  const Tensor weights = three_numbers();
  Var captured = Tape().constant(weights);
  const char* advice = "capture a Tensor and call arguments[0].tape().constant(tensor)";
  CHECK_FAILS(check_derivatives([&](Args x) { return x[0] * captured; }, {weights}), advice);
  CHECK_FAILS(check_derivatives([&](Args /*x*/) { return captured; }, {weights}), advice);
  CHECK_FAILS(check_gradient([&](Args x) { return sum(x[0] * captured); }, {weights}), advice);
  const TaskAxis axis = captured.tape().task_axis(2);
  CHECK_FAILS(check_derivatives([&](Args x) { return per_task(x[0], axis); }, {weights}), advice);
  CHECK(worst_order([&](Args x) { return sin(x[0]) * x[0].tape().constant(weights); }, {weights}) < 1e-8);
}

TEST_CASE("check_gradient gives the errors, the worst entry and the evaluations") {
  const auto f = [](Args x) { return sum(sin(x[0])) + sum(miscubed(x[1])); };
  const GradientCheck check = check_gradient(f, {three_numbers(), Tensor({2, 3}, {1, 1, 1, 2, 1, 1})});
  CHECK(check.verdict == Verdict::differs);
  CHECK(check.arguments[0].verdict == Verdict::agrees);
  CHECK(check.arguments[0].differences[1] == Approx(std::cos(-1.1)));
  CHECK(check.absolute_error == Approx(4));
  CHECK(check.relative_error == Approx(1.0 / 3));
  CHECK(check.worst.argument == 1);
  CHECK(check.worst.position == 3);
  CHECK(check.worst.gradient == 8);
  CHECK(check.worst.difference == Approx(12));
  CHECK(check.autodiff_cost.evaluations == 1);
  CHECK(check.differences_cost.evaluations == 18);

  std::ostringstream text;
  text << check;
  CHECK_CONTAINS(text.str(), "argument 1        6         4.0e+00         3.3e-01  differs\n");
  CHECK_CONTAINS(text.str(), "Worst entry: argument 1 at [1, 0], 8 by autodiff and 12");
  CHECK_CONTAINS(text.str(), "The gradient differs");
}

TEST_CASE("each scheme has the truncation error of its Taylor series") {
  const auto f = [](Args x) { return exp(x[0]); };
  const Tensor zero({}, {0});
  const GradientCheck central = check_gradient(f, {zero}, {.step = 1e-2});
  CHECK(central.absolute_error / (1e-4 / 6) == Approx(1).epsilon(0.01));
  CHECK(central.verdict == Verdict::inconclusive);
  const GradientCheck forward = check_gradient(f, {zero}, {.step = 1e-2, .scheme = Scheme::forward});
  CHECK(forward.absolute_error / (1e-2 / 2) == Approx(1).epsilon(0.01));
  CHECK(forward.verdict == Verdict::inconclusive);
  CHECK(check_gradient(f, {zero}, {.scheme = Scheme::forward}).verdict == Verdict::agrees);
}

TEST_CASE("check_gradient does not blame a gradient for the rounding of the differences") {
  const Tensor x = three_numbers();
  const auto shifted = [](Args a) { return at(log_softmax(a[0] + a[1], 0), 0); };
  CHECK(check_gradient(shifted, {x, Tensor({}, {0.4})}).verdict == Verdict::agrees);
  CHECK(check_gradient([](Args /*a*/) { return Var(2); }, {x}).verdict == Verdict::agrees);
  CHECK(check_gradient([](Args a) { return 1e9 + sum(sin(a[0])); }, {x}).verdict == Verdict::inconclusive);

  const GradientCheck single =
      check_gradient([](Args a) { return sum(exp(a[0])); }, {x}, {}, {}, Precision::float32);
  CHECK(single.verdict == Verdict::inconclusive);
  CHECK(single.relative_error < 1e-3);
  CHECK_CONTAINS(to_string(single), "Use Precision::float64");
}

TEST_CASE("check_gradient fails a function that is NaN, in either precision") {
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const GradientCheck check =
        check_gradient([](Args x) { return sum(log(x[0])); }, {three_numbers()}, {}, {}, precision);
    CHECK(check.verdict == Verdict::differs);
    CHECK(check.relative_error == infinity);
    CHECK_CONTAINS(to_string(check), "not finite");
  }
}

TEST_CASE("a hand-written gradient can be checked, and its argument is put back even after a throw") {
  double x = 0;
  Differentiable f{.names = {"x"},
                   .arguments = {Tensor({}, {2})},
                   .set = [&](std::size_t /*argument*/, const Tensor& value) { x = value.item(); },
                   .value = [&] { return std::log(x); },
                   .gradient = [&] { return std::vector{Tensor({}, {1 / x})}; }};
  CHECK(check_gradient(f).verdict == Verdict::agrees);
  CHECK(x == 2);
  f.value = [&] { return x == 2 ? 0.0 : throw Error("out of range"); };
  CHECK_FAILS(check_gradient(f), "out of range");
  CHECK(x == 2);
  f.gradient = [] { return std::vector{three_numbers()}; };
  CHECK_FAILS(check_gradient(f), "x has shape (), but its gradient (3)");
  f.names.clear();
  CHECK_FAILS(check_gradient(f), "0 names for 1 arguments");
  CHECK_FAILS(check_gradient(Differentiable{}), "needs the functions set, value and gradient");
}

TEST_CASE("the worst entry is the one whose gradient is NaN") {
  CHECK(check_gradient([](Args x) { return sum(sqrt(x[0])); }, {Tensor({3}, {1, 2, -3})}).worst.position ==
        2);
}

TEST_CASE("a check names what is wrong with its input") {
  const auto f = [](Args x) { return sum(x[0]); };
  const Tensor x = three_numbers();
  CHECK_FAILS(check_gradient(f, {}), "there is no argument");
  CHECK_FAILS(check_gradient(f, {x, Tensor()}), "argument 1 has no elements");
  CHECK_FAILS(check_derivatives(f, {Tensor({2}, {1, std::nan("")})}), "argument 0 holds NaN at position 1");
  CHECK_FAILS(check_gradient([](Args a) { return a[0]; }, {x}), "returned shape (3). Sum it");
  CHECK_FAILS(check_gradient(f, {x}, {.step = 0}), "step is 0, but must be positive");
  CHECK_FAILS(check_derivatives(f, {x}, {.step = infinity}), "step is inf");
  CHECK_FAILS(check_gradient(f, {x}, {.step = 1e-20}), "a step of 1e-20 is lost in rounding beside 0.3");
  CHECK_FAILS(check_gradient(f, {x}, {.tolerance = -1}), "tolerance is -1");
}

}  // namespace
}  // namespace tanml::autodiff::check_test
