#include <doctest/doctest.h>

#include <array>
#include <ostream>
#include <string>

#include "support/agreement.hpp"
#include "support/devices.hpp"
#include "tanml/autodiff/backend/op.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/autodiff/random.hpp"

using namespace tanml;
using namespace tanml::autodiff;

TEST_CASE("the table of cases uses every primitive operation") {
  // The interpreter lists each node. Only the compiler makes the fused operations.
  std::string listings;
  for (const Device& device : {reference_device(), Device()}) {
    for (const apps::OpCase& example : apps::op_cases()) {
      const Tape tape;
      Store store(device);
      std::vector<Var> arguments;
      for (const Tensor& argument : example.arguments) {
        const std::string name = std::to_string(arguments.size());
        store.set(name, argument);
        arguments.push_back(tape.input(name, argument.shape()));
      }
      const auto [value, gradients] = value_and_grad(
          [&](const std::vector<Var>& x) {
            const Var y = sum(example.function(x));
            return y.tasks().shared() ? y : sum_tasks(y);
          },
          arguments);
      listings += store.compile({{"value", value}, {"gradient", gradients[0]}}).listing();
    }
  }
  for (const backend::OpRow& row : backend::op_rows) {
    const std::string call = row.name == "loop" ? "loop of" : "= " + std::string(row.name);
    INFO("no case in op_cases.cpp uses ", row.name);
    CHECK((listings.find(call + "(") != std::string::npos || listings.find(call + " ") != std::string::npos));
  }
}

TEST_CASE("every operation's derivatives match finite differences to third order") {
  for (const apps::OpCase& example : apps::op_cases()) {
    INFO(example.name);
    for (const double error :
         check_derivatives(example.function, example.arguments, {.device = reference_device()})) {
      CHECK(error < 1e-6);
    }
    if (example.crosses_tasks) continue;
    const apps::OpCase lifted = apps::for_tasks(example, 2, 1);
    for (const double error : check_derivatives(lifted.function, lifted.arguments)) CHECK(error < 1e-6);
  }
}

TEST_CASE("the derivative check notices a wrong derivative") {
  const auto wrong = [](const std::vector<Var>& x) { return x[0] * stop_gradient(x[0]); };
  CHECK(check_derivatives(wrong, {Tensor({2}, {1, 2})}).front() > 0.1);
}

TEST_CASE("every operation gives the interpreter's result on each instruction set") {
  for (const apps::OpCase& example : test::op_cases_in_all_forms()) {
    test::check_agreement(example, test::compiling_devices(), Precision::float64);
    test::check_agreement(example, test::compiling_devices(), Precision::float32);
  }
}

TEST_CASE("random graphs give the interpreter's result with poisoned memory") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    test::check_agreement(test::random_graph(seed, false), test::compiling_devices(), Precision::float64);
  }
}

TEST_CASE("random graphs large enough for threads give the interpreter's result") {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    test::check_agreement(test::random_graph(seed, true), test::compiling_devices(), Precision::float64);
  }
}

TEST_CASE("shared products give the interpreter's result at the edges of blocks, panels and pieces") {
  Random random(1);
  for (const auto& [m, k, n] :
       {std::array<std::size_t, 3>{25, 256, 193}, {49, 86, 129}, {7, 513, 65}, {130, 9, 257}}) {
    const apps::OpCase product{.name = "product over " + to_string({m, k, n}),
                               .function = [](const std::vector<Var>& x) { return matmul(x[0], x[1]); },
                               .arguments = {random.normal_tensor({m, k}), random.normal_tensor({k, n})}};
    test::check_agreement(product, test::compiling_devices(), Precision::float32);
  }
}

TEST_CASE("shifts of a long vector give the interpreter's result, without a copy") {
  const auto shifts = [](const std::vector<Var>& x) {
    const std::size_t n = x[0].size();
    const Var right = concatenate({x[1], slice(sin(x[0]), 0, 0, n - 2)}, 0);
    const Var left = concatenate({slice(right * x[0], 0, 2, n), x[1]}, 0);
    return left * concatenate({slice(cos(left), 0, 1, n / 2), x[1], slice(exp(left), 0, n / 2, n - 1)}, 0);
  };
  Random random(1);
  for (const std::size_t n : {600, 9001}) {
    const apps::OpCase example{.name = "shifts",
                               .function = shifts,
                               .arguments = {random.normal_tensor({n}), random.normal_tensor({2})}};
    test::check_agreement(example, test::compiling_devices(), Precision::float64);
    const std::string listing = CompiledFunction(shifts).plan(example.arguments).listing();
    CHECK(listing.find("over " + std::to_string(n - 2)) == std::string::npos);
  }
}

TEST_CASE("products of a few long rows give the interpreter's result") {
  Random random(1);
  const auto gram = [](const std::vector<Var>& x) { return matmul(x[0], transpose(x[1])) + x[2]; };
  const apps::OpCase rows{.name = "long rows",
                          .function = gram,
                          .arguments = {random.normal_tensor({9, 2053}), random.normal_tensor({65, 2053}),
                                        random.normal_tensor({65})}};
  test::check_agreement(rows, test::compiling_devices(), Precision::float64);
}

TEST_CASE("symmetric products of long rows give the interpreter's result, for about half the work") {
  Random random(1);
  for (const std::size_t rows : {3, 20, 21, 83}) {
    const apps::OpCase gram{
        .name = "the Gram matrix of " + std::to_string(rows) + " rows",
        .function = [](const std::vector<Var>& x) { return matmul(x[0], transpose(x[0])) + x[1]; },
        .arguments = {random.normal_tensor({rows, 1031}), random.normal_tensor({})}};
    test::check_agreement(gram, test::compiling_devices(), Precision::float64);
  }
  const auto gram = [](const std::vector<Var>& x) { return matmul(x[0], transpose(x[0])); };
  CHECK(CompiledFunction(gram).plan({Tensor::full({160, 800}, 1)}).summary().flop <
        0.6 * 2 * 160 * 160 * 800);
}

TEST_CASE("a wide layer after a gradient step gives the same derivatives without forming its weights") {
  // Adding zero hides the form of the weights.
  const auto layer = [](const std::vector<Var>& x, bool hidden) {
    const Var step = x[0] - 0.1 * concatenate({flatten(matmul(transpose(x[1]), x[2])), sum(x[1], 0)}, 0);
    const Var theta = hidden ? step + 0 : step;
    return tanh(matmul(sin(x[2]), transpose(reshape(slice(theta, 0, 0, 1200), {30, 40}))) +
                slice(theta, 0, 1200, 1230));
  };
  const Tape tape;
  const TaskAxis tasks = tape.task_axis(3);
  Random random(1);
  const std::vector<Var> point{tape.constant(random.normal_tensor({1230}, 0.1)),
                               unstack_tasks(tape.constant(random.normal_tensor({3, 2, 30})), tasks),
                               unstack_tasks(tape.constant(random.normal_tensor({3, 2, 40}, 0.3)), tasks)};
  const auto gradients = [&](bool hidden) {
    return value_and_grad([&](const std::vector<Var>& x) { return sum_tasks(sum(layer(x, hidden))); }, point)
        .gradients;
  };
  for (std::size_t i = 0; i < point.size(); ++i)
    CHECK(relative_error(evaluate(gradients(false)[i]), evaluate(gradients(true)[i])) < 1e-12);
  const auto flop = [&](bool hidden) {
    return Store().compile({{"y", layer(point, hidden)}}).summary().flop;
  };
  CHECK(flop(false) < 0.6 * flop(true));
}

TEST_CASE("a product of many tasks with a large shared matrix gives the interpreter's result") {
  Random random(1);
  const apps::OpCase layer{
      .name = "wide layer",
      .function = [](const std::vector<Var>& x) { return relu(matmul(x[0], x[1]) + x[2]); },
      .arguments = {random.normal_tensor({1, 1100}, 0.1), random.normal_tensor({1100, 37}),
                    random.normal_tensor({37})}};
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    test::check_agreement(apps::for_tasks(layer, 35, 1), test::compiling_devices(), precision);
  }
}
