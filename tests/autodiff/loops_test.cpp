// A loop's expected values come from the same steps written out.
#include "tanml/autodiff/loops.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "support/devices.hpp"
#include "support/messages.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/autodiff/random.hpp"

using namespace tanml;
using namespace tanml::autodiff;

namespace {

using Values = std::vector<Var>;
using Scan = std::function<Scanned(const ScanBody&, const Values&, const Values&)>;

Scanned looped(const ScanBody& body, const Values& carry, const Values& inputs) {
  return scan(body, carry, inputs);
}

Scanned unrolled(const ScanBody& body, Values carry, const Values& inputs) {
  std::vector<Values> outputs;
  for (std::size_t step = 0; step < inputs[0].shape()[0]; ++step) {
    Values rows;
    for (const Var& input : inputs) rows.push_back(at(input, step));
    const Scanned result = body(carry, rows);
    carry = result.carry;
    outputs.resize(result.outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].push_back(result.outputs[i]);
  }
  Scanned whole{.carry = carry};
  for (const Values& rows : outputs) whole.outputs.push_back(stack(rows));
  return whole;
}

/// A recurrence of random form, on a (4, 3) argument. Some of its values may be per-task, and it may nest.
Var random_recurrence(const Scan& loop, const Var& x, std::uint64_t seed) {
  Random setup(seed);
  const TaskAxis tasks = x.tape().task_axis(3);
  const auto some_row = [&]() -> Var {
    const std::size_t kind = setup.below(4);
    if (kind == 0) return x.tape().constant(setup.normal_tensor({3}));
    return kind == 1 ? unstack_tasks(slice(x, 0, 1, 4), tasks) : at(x, setup.below(4));
  };
  const Values captured{some_row(), some_row()};
  const std::function<Scanned(const Values&, const Values&, bool)> step = [&](Values pool, const Values& rows,
                                                                              bool nests) {
    Random random(seed, nests ? 1 : 2);
    pool.insert(pool.end(), {rows[0], captured[0], captured[1]});
    const auto any = [&] { return pool[random.below(pool.size())]; };
    for (int count = 0; count < 5; ++count) {
      const Var a = any();
      const Var b = any();
      const std::size_t choice = random.below(nests ? 6 : 5);
      const auto inner = [&](const Values& c, const Values& r) { return step(c, {r[0] * b}, false); };
      pool.push_back(choice == 0   ? sin(a * b)
                     : choice == 1 ? tanh(a + b)
                     : choice == 2 ? select(a > 0.1, sqrt(a), cos(b))
                     : choice == 3 ? a * at(gather(flatten(x), floor(6 + b)), 0)
                     : choice == 4 ? (a.tasks().shared() ? a : sum_tasks(a) / 3)
                                   : loop(inner, {a, b, a}, {slice(x, 0, 0, 2)}).carry[0]);
    }
    return Scanned{.carry = {pool.back(), any(), any()}, .outputs = {any(), any()}};
  };
  const auto body = [&](const Values& carry, const Values& rows) { return step(carry, rows, true); };
  const Scanned result = loop(body, {some_row(), some_row(), some_row()}, {x});
  return sum_tasks(sum(sin(result.carry[0]) * result.carry[1]) + mean(square(result.outputs[0])) +
                   per_task(sum(x), tasks));
}

/// The value, the gradient, and the gradient's derivative along x by each mode.
Values to_second_order(const Function& f, const Var& x) {
  const auto slope = [&](const Var& point) { return grad(f, point); };
  return {f(x), slope(x), hessian_vector_product(f, x, x), jvp(slope, x, x).tangent};
}

Values halve(const Values& state) { return {state[0] / 2}; }
Var above_one(const Values& state) { return state[0] > 1; }

}  // namespace

TEST_CASE("random loops give what their unrolled steps give, to second order") {
  const Tensor point = Random(1).normal_tensor({4, 3});
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const auto results = [&](const Scan& loop, const Device& device) {
      const auto f = [&](const Values& x) {
        return to_second_order([&](const Var& y) { return random_recurrence(loop, y, seed); }, x[0]);
      };
      CompiledFunction compiled(f, {.device = device});
      compiled({Tensor::full({4, 3}, 0.3)});  // Nothing of an earlier call may remain.
      return compiled({point});
    };
    const std::vector<Tensor> expected = results(unrolled, {});
    for (const Device& device : {reference_device(), test::compiling_devices().front()}) {
      const std::vector<Tensor> actual = results(looped, device);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        INFO("seed ", seed, ", result ", i, " on ", device.description());
        CHECK(relative_error(actual[i], expected[i], 1) < 1e-10);
      }
    }
  }
}

TEST_CASE("a scan without inputs numbers its steps, and takes plain numbers") {
  const auto count = [](const Values& carry, const Values& step) {
    return Scanned{.carry = {carry[0] + step[0], carry[1] + 1}, .outputs = {carry[0], 7}};
  };
  const Scanned result = scan(count, {Tape().constant(Tensor({}, {10})), 0}, 4);
  CHECK(evaluate(result.carry[0]).item() == 16);
  CHECK(evaluate(result.carry[1]).item() == 4);
  CHECK(evaluate(result.outputs[0]) == Tensor({4}, {10, 10, 11, 13}));
  CHECK(evaluate(result.outputs[1]) == Tensor::full({4}, 7));
  const Scanned once = scan(count, {Tape().constant(Tensor({}, {10})), 0}, 1);
  CHECK(evaluate(once.carry[1]).item() == 1);
  CHECK(evaluate(once.outputs[1]) == Tensor({1}, {7}));
}

TEST_CASE("a loop's plan does not grow with its steps, and keeps rows only for a derivative") {
  const auto summary = [](std::size_t steps, bool differentiated) {
    const auto decay = [&](const Var& rate) {
      return scan([&](const Values& y, const Values&) { return Scanned{{y[0] - rate * sin(y[0])}}; }, {rate},
                  steps)
          .carry[0];
    };
    const Var rate = Tape().constant(Tensor({}, {0.1}));
    return Store().compile({{"y", differentiated ? grad(decay, rate) : decay(rate)}}).summary();
  };
  CHECK(summary(100'000, true).instructions == summary(10, true).instructions);
  CHECK(summary(100'000, false).working_bytes == summary(10, false).working_bytes);
  CHECK(summary(100'010, true).working_bytes - summary(10, true).working_bytes == 100'000 * sizeof(float));
}

TEST_CASE("the gradient of a recurrence that reads one row a step is linear in the steps") {
  const auto row = [](const Var& x, const Var& step) { return flatten(gather(x, reshape(step, {1}))); };
  const auto next = [](const Var& h, const Var& input) { return tanh(h + input); };
  const Function by_scan = [&](const Var& x) {
    const auto body = [&](const Values& h, const Values& step) {
      return Scanned{{next(h[0], row(x, step[0]))}};
    };
    return sum(scan(body, {at(x, 0)}, x.shape()[0]).carry[0]);
  };
  const Function by_gather = [&](const Var& x) {
    Var h = at(x, 0);
    for (std::size_t step = 0; step < x.shape()[0]; ++step)
      h = next(h, row(x, x.tape().constant(Tensor::full({}, static_cast<double>(step)))));
    return sum(h);
  };
  const auto gradient = [](const Function& f, std::size_t steps) {
    return grad(f, Tape().constant(Random(1).normal_tensor({steps, 4})));
  };
  for (const Function& f : {by_scan, by_gather}) {
    const auto flop = [&](std::size_t steps) {
      return Store().compile({{"g", gradient(f, steps)}}).summary().flop;
    };
    CHECK(flop(400) < 2.1 * flop(200));
  }
  CHECK(relative_error(evaluate(gradient(by_scan, 20)), evaluate(gradient(by_gather, 20))) < 1e-14);
}

TEST_CASE("each task of a while loop stops by itself, and has the derivative of its own steps") {
  for (const Device& device : test::cpu_devices()) {
    CompiledFunction f(
        [](const Values& rows) -> Values {
          const Var x = unstack_tasks(rows[0], rows[0].tape().task_axis(4));
          const auto loop = [](const Var& start) { return while_loop(above_one, halve, {start}, 5); };
          const Iterated result = loop(x);
          return {result.state[0], result.steps, result.finished,
                  grad([&](const Var& y) { return loop(y).state[0]; }, x)};
        },
        {.device = device});
    const std::vector<Tensor> results = f({Tensor({4}, {0.5, 3, 12, 128})});
    CHECK(results[0] == Tensor({4}, {0.5, 0.75, 0.75, 4}));
    CHECK(results[1] == Tensor({4}, {0, 2, 4, 5}));
    CHECK(results[2] == Tensor({4}, {1, 1, 1, 0}));
    CHECK(results[3] == Tensor({4}, {1, 0.25, 0.0625, 0.03125}));
    CHECK(f({Tensor::full({4}, 1)})[3] == Tensor::full({4}, 1));
  }
}

TEST_CASE("a while loop and its derivative take only the steps that are needed") {
  std::size_t calls = 0;
  const auto counted = custom_vjp(
      [&](const Values& x) {
        return host_call("count",
                         [&](const std::vector<Tensor>& y) {
                           ++calls;
                           return y[0];
                         },
                         x, {});
      },
      [](const Values& /*x*/, const Var& /*y*/, const Var& g) { return Values{g}; });
  const auto f = [&](const Var& x) {
    return while_loop(
               above_one, [&](const Values& y) { return Values{sqrt(counted(y)) / 2}; }, {x}, 1'000'000)
        .state[0];
  };
  // Two steps give x^(1/4) / 2^(3/2).
  CHECK(evaluate(grad(f, Tape().constant(Tensor({}, {16})))).item() == doctest::Approx(std::pow(2, -6.5)));
  CHECK(calls == 4);
}

TEST_CASE("a carry that the result does not use adds no NaN to the gradient") {
  const auto f = [](const Var& x) {
    const auto body = [](const Values& c, const Values&) { return Scanned{{2 * c[0], c[1] + sqrt(c[0])}}; };
    return scan(body, {x, 0}, 3).carry[0];
  };
  CHECK(evaluate(grad(f, Tape().constant(Tensor({}, {0})))).item() == 8);
}

TEST_CASE("a while loop that takes no step adds no NaN to the gradient") {
  const auto f = [](const Var& a) {
    return while_loop([](const Values& s) { return s[0] > 1; },
                      [&](const Values& s) { return Values{s[0] - sqrt(a)}; }, {a}, 9)
        .state[0];
  };
  for (const double a : {0.0, -1.0}) CHECK(evaluate(grad(f, Tape().constant(Tensor({}, {a})))).item() == 1);
}

TEST_CASE("a host function may read a loop's counter, at any order and after the loop") {
  const auto read = [](const Var& counter) {
    return host_call("read", [](const std::vector<Tensor>& x) { return x[0]; }, {counter}, {});
  };
  const auto step = [&](const Values& c, const Values&) {
    return Scanned{{c[0] * c[0] * read(c[1]), c[1] + 1}};
  };
  // (2x²)² · 3 · 4
  const auto f = [&](const Var& x) {
    const Values last = scan(step, {x, 2}, 2).carry;
    return last[0] * read(last[1]);
  };
  CHECK(evaluate(hessian(f, Tape().constant(Tensor({}, {1})))).item() == 48 * 12);
}

TEST_CASE("a loop in a plan sees the old values of what the plan assigns, and profiles") {
  for (const Device& device : test::cpu_devices()) {
    Store store(device);
    store.set("x", Tensor({}, {1}));
    const Var x = Tape().input("x", {});
    const auto add = [&](const Values& c, const Values&) { return Scanned{{c[0] + x}}; };
    Plan plan = store.compile({{"x", x + 1}, {"total", scan(add, {x}, 3).carry[0]}});
    plan.run(2);
    CHECK(store.get("total").item() == 8);
    CHECK_CONTAINS(plan.profile(2), "loop of 3 steps");
    CHECK(store.get("total").item() == 16);
  }
}

TEST_CASE("a loop that is written wrongly says how") {
  const Tape tape;
  const Var x = tape.constant(Tensor({2}, {1, 2}));
  const auto same = [](const Values& c, const Values&) { return Scanned{c}; };
  CHECK_FAILS(scan(same, {x}, 0), "got 0 steps");
  CHECK_FAILS(scan(same, {x}, 20'000'000), "2^24");
  CHECK_FAILS(scan(same, {x}, {x, concatenate({x, x}, 0)}), "shapes (2) and (4)");
  CHECK_FAILS(scan(same, {x}, {sum(x)}), "a row for each step");
  CHECK_FAILS(scan([&](const Values&, const Values&) { return Scanned{{x}}; }, {sum(x)}, 2),
              "starts with shape (), but the body gives it shape (2)");
  CHECK_FAILS(scan([&](const Values&, const Values&) { return Scanned{{x, x}}; }, {x}, 2), "gave back 2");
  CHECK_FAILS(while_loop(above_one, halve, {x}, 2), "the condition must be one number");
  Var escaped;
  scan([&](const Values& c, const Values&) { return Scanned{{escaped = c[0] + 1}}; }, {x}, 2);
  CHECK_FAILS(evaluate(escaped), "inside a loop's body is used outside it");
}
