// Rows that are the gradients of a wide layer, for a few points of each task.
#include <doctest/doctest.h>

#include "support/devices.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/derivatives.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/autodiff/random.hpp"

using namespace tanml;
using namespace tanml::autodiff;

namespace {

struct WideLayer {
  static constexpr std::size_t tasks = 19;
  static constexpr std::size_t points = 3;
  static constexpr std::size_t inputs = 600;
  static constexpr std::size_t outputs = 8;

  Tape tape;
  TaskAxis axis = tape.task_axis(tasks);
  Var x = tape.input("x", {points, inputs}, axis);
  Var adjoints = tape.input("adjoints", {points, outputs}, axis);
  Tensor x_values = Random(1).normal_tensor({tasks, points, inputs}, 0.05);
  Tensor adjoint_values = Random(2).normal_tensor({tasks, points, outputs}, 0.3);

  /// Adding zero hides the factors.
  Var gradient(const Var& deltas, bool hidden, bool data_first = false) const {
    const Var weights = data_first ? matmul(transpose(x), deltas) : matmul(transpose(deltas), x);
    return concatenate({flatten(hidden ? weights + 0 : weights), sum(deltas, 0)}, 0);
  }

  Store store(const Device& device, Precision precision) const {
    Store filled(device, precision);
    filled.set_tasks("x", x_values);
    filled.set_tasks("adjoints", adjoint_values);
    return filled;
  }
};

}  // namespace

TEST_CASE("inner products and distances of a wide layer's gradients are the same by their factors") {
  const WideLayer layer;
  const auto results = [&](bool hidden, bool data_first) {
    const auto score = [&](const std::vector<Var>& deltas) {
      const Var rows = stack_tasks(layer.gradient(deltas[0], hidden, data_first));
      return sum(sin(matmul(rows, transpose(rows)))) + sum(exp(-squared_distances(rows, rows))) +
             sum(sqrt(sum(square(rows), 1)));
    };
    const auto [value, gradients] = value_and_grad(score, {layer.adjoints});
    return std::vector<Assignment>{{"value", value}, {"gradient", gradients[0]}};
  };
  Store formed = layer.store(reference_device(), Precision::float64);
  formed.compile(results(true, false)).run();
  for (const Device& device : test::cpu_devices()) {
    for (const bool data_first : {false, true}) {
      Store factored = layer.store(device, Precision::float64);
      Plan plan = factored.compile(results(false, data_first));
      plan.run();
      for (const char* name : {"value", "gradient"})
        CHECK(relative_error(factored.get(name), formed.get(name), 1) < 1e-11);
    }
  }
  const auto listing = [&](bool hidden) {
    return layer.store(Device(), Precision::float32).compile(results(hidden, false)).listing();
  };
  CHECK(listing(true).find("over 19x4808x19") != std::string::npos);
  CHECK(listing(false).find("over 19x4808x19") == std::string::npos);
}

TEST_CASE("distances between large and nearly equal gradients of a wide layer do not cancel") {
  WideLayer layer;
  layer.x_values = Tensor::full(layer.x_values.shape(), 64);
  layer.adjoint_values = Tensor::full(layer.adjoint_values.shape(), 1);
  layer.x_values.set({1, 0, 0}, 64.5);
  const Var rows = stack_tasks(layer.gradient(layer.adjoints, false));
  for (const Device& device : test::cpu_devices()) {
    Store store = layer.store(device, Precision::float32);
    store.compile({{"distances", squared_distances(rows, rows)}}).run();
    const Tensor distances = store.get("distances");
    CHECK(distances(0, 0) == 0);
    CHECK(distances(0, 2) == 0);
    CHECK(distances(0, 1) == doctest::Approx(8 * 0.25));
  }
}

TEST_CASE(
    "gradients that are small because their points are alike and their adjoints opposite stay accurate") {
  for (const double mean : {0.0, 100.0, 1000.0}) {
    WideLayer layer;
    for (double& x : layer.x_values.values<double>()) x = static_cast<float>(mean + 20 * x);
    for (std::size_t task = 0; task < WideLayer::tasks; ++task) {
      for (std::size_t i = 0; i < WideLayer::outputs; ++i) {
        layer.adjoint_values.set({task, 0, i}, -layer.adjoint_values(task, 2, i));
        layer.adjoint_values.set({task, 1, i}, 0);
      }
    }
    // The first task's points are equal, so its gradient is 0.
    for (std::size_t i = 0; i < WideLayer::inputs; ++i)
      layer.x_values.set({0, 2, i}, layer.x_values(0, 0, i));
    const auto results = [&](bool hidden) {
      const Var rows = stack_tasks(layer.gradient(layer.adjoints, hidden));
      return std::vector<Assignment>{{"norms", sqrt(sum(square(rows), 1))},
                                     {"products", matmul(rows, transpose(rows))},
                                     {"distances", squared_distances(rows, rows)}};
    };
    Store formed = layer.store(reference_device(), Precision::float64);
    formed.compile(results(true)).run();
    Store factored = layer.store(Device(), Precision::float32);
    factored.compile(results(false)).run();
    for (const char* name : {"norms", "products", "distances"}) {
      INFO(name, " at a mean of ", mean);
      CHECK(relative_error(factored.get(name), formed.get(name), 1) < 1e-4);
    }
  }
}

TEST_CASE("the sum of a wide layer's gradients over tasks forms none of them") {
  const WideLayer layer;
  Store formed = layer.store(reference_device(), Precision::float64);
  formed.compile({{"sum", sum_tasks(layer.gradient(layer.adjoints, true))}}).run();
  for (const Device& device : test::compiling_devices()) {
    Store store = layer.store(device, Precision::float64);
    Plan plan = store.compile({{"sum", sum_tasks(layer.gradient(layer.adjoints, false))}});
    plan.run();
    CHECK(relative_error(store.get("sum"), formed.get("sum"), 1) < 1e-12);
    CHECK(plan.listing().find("over 8x600x57") != std::string::npos);
  }
}
