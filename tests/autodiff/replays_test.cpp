// What a plan keeps from one replay to the next, and how it shares replays among threads.
#include <doctest/doctest.h>

#include "support/devices.hpp"
#include "support/messages.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/derivatives.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/autodiff/random.hpp"

using namespace tanml;
using namespace tanml::autodiff;

namespace {

constexpr std::size_t side = 40;

/// With every entry of the data d, each entry of the product is 40 d².
Var square_of_data(const Tape& tape) {
  const Var data = tape.input("data", {side, side});
  return matmul(data, data);
}

}  // namespace

TEST_CASE("work that no replay changes is done again after the host or another plan changes its data") {
  for (const Device& device : test::compiling_devices()) {
    Store store(device);
    store.set("data", Tensor::full({side, side}, 1));
    store.set("total", Tensor::full({side, side}, 1));
    const Tape tape;
    const Var total = tape.input("total", {side, side});
    Plan adding = store.compile({{"total", total + square_of_data(tape) * (total > 0)}});
    Plan doubling = store.compile({{"data", 2 * tape.input("data", {side, side})}});
    CHECK_CONTAINS(adding.listing(), "once");
    CHECK(adding.summary().flop < side * side * side);

    adding.run(3);
    CHECK(store.get("total")(5, 7) == 1 + 3 * 40);
    store.set("data", Tensor::full({side, side}, 3));
    adding.run();
    CHECK(store.get("total")(5, 7) == 121 + 9 * 40);
    doubling.run();
    adding.profile(1);
    CHECK(store.get("total")(5, 7) == 481 + 36 * 40);
    doubling.profile(1);
    adding.run();
    CHECK(store.get("total")(5, 7) == 1921 + 144 * 40);
  }
}

TEST_CASE("what a plan keeps between replays counts as its memory, and is no larger than the data") {
  const auto bytes = [](std::size_t points, std::size_t inputs) {
    constexpr std::size_t tasks = 2000;
    Store store(cpu_device({.threads = 1}));
    store.set_tasks("x", Tensor::full({tasks, points, inputs}, 1));
    store.set("w", Tensor::full({points}, 1));
    const Tape tape;
    const Var x = tape.input("x", {points, inputs}, tape.task_axis(tasks));
    const Var w = tape.input("w", {points});
    return store.compile({{"w", sum_tasks(matmul(matmul(x, transpose(x)), w))}}).summary().working_bytes /
           tasks;
  };
  CHECK(bytes(10, 32) >= sizeof(float) * 10 * 10);
  CHECK(bytes(64, 16) < sizeof(float) * 64 * 16);
}

TEST_CASE("a plan whose replays do not feed each other does all its work in each") {
  Store store;
  store.set("data", Tensor::full({side, side}, 1));
  const Plan plan = store.compile({{"result", exp(square_of_data(Tape()))}});
  CHECK(plan.summary().flop >= 2 * side * side * side);
}

TEST_CASE("a product of what the plan itself assigns is done in each replay") {
  Store store;
  store.set("data", Tensor::full({side, side}, 2));
  store.compile({{"data", square_of_data(Tape()) / 40}}).run(3);
  CHECK(store.get("data")(5, 7) == doctest::Approx(256));
}

TEST_CASE("no way of sharing a kernel regression among threads changes a bit") {
  const auto trained = [](std::size_t threads, const Shape& shape) {
    Store store(cpu_device({.threads = threads}));
    store.set("x", Random(1).normal_tensor(shape, 0.05));
    const Var x = Tape().input("x", shape);
    const auto loss = [](const std::vector<Var>& rows) {
      return sum(square(matmul(exp(-squared_distances(rows[0], rows[0])), rows[0])));
    };
    // Enough replays for each of the pacer's choices to have its trial.
    store.compile({{"x", x - 1e-6 * value_and_grad(loss, {x}).gradients[0]}}).run(shape[1] < 100 ? 150 : 8);
    return store.get("x");
  };
  for (const Shape& shape : {Shape{200, 41}, Shape{130, 1100}}) {
    const Tensor alone = trained(1, shape);
    CHECK(trained(2, shape) == alone);
    CHECK(trained(5, shape) == alone);
  }
}
