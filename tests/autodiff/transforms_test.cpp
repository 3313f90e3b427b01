#include <doctest/doctest.h>

#include <cmath>

#include "gradcheck/op_cases.hpp"
#include "support/devices.hpp"
#include "support/messages.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/loops.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/autodiff/random.hpp"

using namespace tanml;
using namespace tanml::autodiff;

namespace {

using Arguments = const std::vector<Var>&;

Var on_host(const char* name, double (*f)(double), const Var& x) {
  return host_call(name, [f](const std::vector<Tensor>& y) { return Tensor::full({}, f(y[0].item())); }, {x},
                   {});
}

Var host_cube_root(const Var& x) {
  return on_host(
      "cbrt", [](double y) { return std::cbrt(y); }, x);
}

}  // namespace

TEST_CASE("every operation's forward derivative matches central differences") {
  for (const apps::OpCase& example : apps::op_cases()) {
    Random random(4);
    const Tape tape;
    std::vector<Var> point;
    std::vector<Var> tangents;
    for (const Tensor& argument : example.arguments) {
      point.push_back(tape.constant(argument));
      tangents.push_back(tape.constant(random.normal_tensor(argument.shape())));
    }
    const auto moved = [&](double step) {
      std::vector<Var> x = point;
      for (std::size_t i = 0; i < x.size(); ++i) x[i] = x[i] + step * tangents[i];
      return evaluate(example.function(x));
    };
    const Tensor differences = evaluate((tape.constant(moved(1e-6)) - tape.constant(moved(-1e-6))) / 2e-6);
    INFO(example.name);
    CHECK(relative_error(evaluate(jvp(example.function, point, tangents).tangent), differences, 1) < 1e-7);
  }
}

TEST_CASE("a pullback may be called many times, and checks its cotangent") {
  const Tape tape;
  const Var x = tape.constant(Tensor({2}, {2, 3}));
  const auto [value, pullback] = vjp([](Arguments y) { return y[0] * y[1]; }, {x, 10});
  CHECK(evaluate(value) == Tensor({2}, {20, 30}));
  CHECK(evaluate(pullback(x)[0]) == Tensor({2}, {20, 30}));
  CHECK(evaluate(pullback(x - 1)[1]).item() == 8);
  CHECK_FAILS(pullback(1), "a cotangent has shape (), but its value has shape (2)");
}

TEST_CASE("a Jacobian is right by either mode, unrolled or in a loop") {
  for (const auto& [rows, columns] :
       {std::pair<std::size_t, std::size_t>{5, 2}, {2, 5}, {50, 40}, {40, 50}}) {
    const Tape tape;
    const Var a = tape.constant(Random(1).normal_tensor({rows, columns}));
    const Var x = tape.constant(Random(2).normal_tensor({columns}));
    const Var expected = reshape(cos(matmul(a, x)), {rows, 1}) * a;
    CHECK(relative_error(evaluate(jacobian([&](const Var& y) { return sin(matmul(a, y)); }, x)),
                         evaluate(expected)) < 1e-14);
  }
}

TEST_CASE("each task has its own Jacobian") {
  const Tape tape;
  const Var x = unstack_tasks(tape.constant(Tensor({2, 1}, {2, 3})), tape.task_axis(2));
  const auto powers = [](const Var& y) { return concatenate({y, y * y}, 0); };
  CHECK(evaluate(jacobian(powers, x)) == Tensor({2, 2, 1}, {1, 4, 1, 6}));
  CHECK(evaluate(jacobian([&](const Var& y) { return sum_tasks(powers(y)); }, x)) ==
        Tensor({2, 2, 1}, {1, 4, 1, 6}));
}

TEST_CASE("a Jacobian of 4,000 residuals by 3 parameters costs a few evaluations") {
  Store store;
  store.set("p", Tensor({3}, {1, 2, 3}));
  store.set("t", Random(1).uniform_tensor({4000}, 0, 1));
  const Tape tape;
  const Var t = tape.input("t", {4000});
  const auto residuals = [&](const Var& p) { return at(p, 0) * exp(-at(p, 1) * t) + at(p, 2) - t; };
  const Var p = tape.input("p", {3});
  const PlanSummary whole = store.compile({{"j", jacobian(residuals, p)}}).summary();
  CHECK(whole.flop < 5 * store.compile({{"r", residuals(p)}}).summary().flop);
  CHECK(whole.working_bytes < 1 << 20);
}

TEST_CASE("a custom rule replaces the derivative, in both modes and in a branch not taken") {
  const MultiFunction rounded =
      custom_vjp([](Arguments x) { return floor(x[0]); },
                 [](Arguments x, const Var& /*y*/, const Var& g) { return std::vector{g * sqrt(x[0])}; });
  const auto f = [&](const Var& x) { return rounded({x}); };
  const Var x = Tape().constant(Tensor({}, {6.25}));
  CHECK(evaluate(f(x)).item() == 6);
  CHECK(evaluate(grad(f, x)).item() == 2.5);
  CHECK(evaluate(jvp(f, x, 2).tangent).item() == 5);
  CHECK(evaluate(hessian(f, x)).item() == doctest::Approx(0.2));
  CHECK(evaluate(grad([&](const Var& y) { return select(y > 0, f(y), 3 * y); }, -x)).item() == 3);
}

TEST_CASE("a custom rule may cross tasks") {
  const Tape tape;
  const TaskAxis tasks = tape.task_axis(3);
  const Var x = unstack_tasks(tape.constant(Tensor({3}, {1, 2, 3})), tasks);
  const MultiFunction product = custom_vjp([](Arguments a) { return a[0] * a[1]; },
                                           [](Arguments a, const Var&, const Var& g) {
                                             return std::vector{sum_tasks(g * a[1]), g * a[0]};
                                           });
  const Var w = tape.constant(Tensor({}, {5}));
  CHECK(evaluate(grad([&](const Var& v) { return sum_tasks(product({v, x})); }, w)).item() == 6);
  CHECK(evaluate(grad(
                     [&](const Var& v) {
                       return sum_tasks(select(x > 1, product({v, x}), 0));
                     },
                     w))
            .item() == 5);
  const MultiFunction total = custom_vjp([](Arguments a) { return sum_tasks(a[0]); },
                                         [](Arguments, const Var&, const Var& g) { return std::vector{g}; });
  CHECK(evaluate(total({x})) == Tensor({}, {6}));
  CHECK(evaluate(grad([&](const Var& y) { return square(total({y})); }, x)) == Tensor({3}, {12, 12, 12}));
}

TEST_CASE("forward mode refuses a rule that is not linear, and a Jacobian then takes reverse mode") {
  const auto twice = [](const std::vector<Tensor>& g) { return Tensor({}, {2 * g[0].item()}); };
  // Each maps a cotangent of 1 to 2.
  const std::vector<Function> rules{[](const Var& g) { return clip(3 * g, -2, 2); },
                                    [](const Var& g) { return 2 * g * g; },
                                    [](const Var& g) { return 2 * stop_gradient(g); },
                                    [&](const Var& g) { return host_call("twice", twice, {g}, {}); }};
  for (const Function& rule : rules) {
    const MultiFunction same =
        custom_vjp([](Arguments x) { return x[0]; },
                   [&](Arguments, const Var&, const Var& g) { return std::vector{rule(g)}; });
    const auto step = [&](Arguments carry, Arguments) { return Scanned{{same(carry)}}; };
    const Function tall = [&](const Var& y) { return stack({same({y}), y, 7}); };
    const Function looped = [&](const Var& y) { return scan(step, {y}, 3).carry[0]; };
    const Var x = Tape().constant(Tensor({}, {5}));
    CHECK(evaluate(jacobian(tall, x)) == Tensor({3}, {2, 1, 0}));
    CHECK_FAILS(jvp(tall, x, 1), "linear in its cotangent");
    CHECK_FAILS(jvp(looped, x, 1), "linear in its cotangent");
  }
}

TEST_CASE("forward mode follows a rule that solves a system and calls vjp") {
  const auto cubes = [](Arguments y) { return select(y[0] > 0, pow(y[0], 3), 0); };
  const MultiFunction roots =
      custom_vjp([](Arguments x) { return pow(x[0], 1.0 / 3); },
                 [&](Arguments, const Var& y, const Var& g) {
                   const Var slopes = jacobian([&](const Var& z) { return cubes({z}); }, y);
                   return std::vector{solve(slopes, solve(slopes, vjp(cubes, {y}).pullback(g)[0]))};
                 });
  const Var x = Tape().constant(Tensor({2}, {1, 8}));
  CHECK(relative_error(evaluate(jvp(roots, {x}, {x}).tangent), Tensor({2}, {1.0 / 3, 8.0 / 12})) < 1e-14);
}

TEST_CASE("a custom rule that is written wrongly says how") {
  const Var x = Tape().constant(Tensor({2}, {1, 2}));
  const auto slope = [&](const BackwardRule& rule, bool captures = false) {
    return grad(
        [&](const Var& y) {
          return sum(custom_vjp([&](Arguments z) { return captures ? z[0] * y : z[0]; }, rule)({y}));
        },
        x);
  };
  CHECK_FAILS(slope([](Arguments, const Var&, const Var& g) {
                return std::vector{g, g};
              }),
              "2 values for 1 arguments");
  CHECK_FAILS(slope([](Arguments, const Var&, const Var& g) { return std::vector{sum(g)}; }),
              "shape () for argument 0");
  CHECK_FAILS(slope([](Arguments, const Var&, const Var& g) { return std::vector{g}; }, true),
              "pass it as an argument");
}

TEST_CASE("a host function is called for each task, and has a derivative only if it is given one") {
  const Tape tape;
  const Var x = unstack_tasks(tape.constant(Tensor({2}, {8, 27})), tape.task_axis(2));
  for (const Device& device : test::cpu_devices())
    CHECK(relative_error(evaluate(host_cube_root(x) + 1, device, Precision::float32), Tensor({2}, {3, 4})) <
          1e-7);
  CHECK_FAILS(grad(host_cube_root, x), "the host function \"cbrt\" has no derivative");
  const auto wrong = [](const std::vector<Tensor>& y) { return y[0]; };
  CHECK_FAILS(evaluate(host_call("wrong", wrong, {x}, {3})),
              "\"wrong\" returned shape (), but was declared with shape (3)");
}
