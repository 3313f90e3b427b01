#include <doctest/doctest.h>

#include "support/devices.hpp"
#include "support/messages.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"

using namespace tanml;
using namespace tanml::autodiff;

TEST_CASE("assignments take effect together, at the end of each replay") {
  for (const Device& device : test::cpu_devices()) {
    Store store(device);
    store.set("a", Tensor({}, {0}));
    store.set("b", Tensor({}, {1}));
    const Tape tape;
    const Var a = tape.input("a", {});
    const Var b = tape.input("b", {});
    store.compile({{"a", b}, {"b", a + b}}).run(10);
    CHECK(store.get("a").item() == 55);
    CHECK(store.get("b").item() == 89);
  }
}

TEST_CASE("a value may be assigned a rearrangement of itself") {
  for (const Device& device : test::cpu_devices()) {
    Store store(device, Precision::float64);
    store.set("m", Tensor({2, 2}, {1, 2, 3, 4}));
    store.set_tasks("v", Tensor({2, 2}, {1, 2, 3, 4}));
    const Tape tape;
    const Var m = tape.input("m", {2, 2});
    const Var v = tape.input("v", {2}, tape.task_axis(2));
    store.compile({{"m", transpose(m) + 1}, {"v", matmul(m, v) + sum_tasks(v)}}).run();
    CHECK(store.get("m") == Tensor({2, 2}, {2, 4, 3, 5}));
    CHECK(store.get("v") == Tensor({2, 2}, {9, 17, 15, 31}));
  }
}

TEST_CASE("plans share a store and see what is set between replays") {
  Store store;
  store.set("x", Tensor({}, {1}));
  const Var x = Tape().input("x", {});
  Plan doubling = store.compile({{"x", 2 * x}});
  Plan squaring = store.compile({{"y", square(x)}});
  store.set("x", Tensor({}, {3}));
  doubling.run();
  squaring.run();
  CHECK(store.get("y").item() == 36);
}

TEST_CASE("a store names the array that is missing or has another shape") {
  Store store;
  store.set("x", Tensor({2}, {1, 2}));
  CHECK_FAILS(store.get("y"), "no array \"y\"");
  CHECK_FAILS(store.set("x", Tensor({3}, {1, 2, 3})), "array \"x\" has shape (2), not shape (3)");
  CHECK_FAILS(store.compile({{"y", Tape().input("z", {2})}}), "the input \"z\" is not in the store");
  CHECK_FAILS(cpu_device({.instruction_set = "MMX"}), "\"MMX\" is not one that this machine can use");
}

TEST_CASE("a plan drops dead work, fuses a layer into one product, and prints as text") {
  Store store;
  store.set_tasks("x", Tensor::full({20, 4, 3}, 1));
  store.set("w", Tensor::full({3, 5}, 1));
  store.set("b", Tensor::full({5}, 1));
  const Tape tape;
  const Var x = tape.input("x", {4, 3}, tape.task_axis(20));
  exp(x);
  Plan plan = store.compile({{"h", relu(matmul(x, tape.input("w", {3, 5})) + tape.input("b", {5}))}});
  CHECK(plan.summary().stages == 1);
  CHECK(plan.summary().instructions == 1);
  CHECK_CONTAINS(plan.listing(), "product");
  CHECK_CONTAINS(plan.profile(2), "product");
}

TEST_CASE("denormals are flushed inside a replay and nowhere else") {
  Store store;
  store.set("x", Tensor({}, {1e-20}));
  store.compile({{"y", square(Tape().input("x", {}))}}).run();
  CHECK(store.get("y").item() == 0);
  const volatile float small = 1e-20F;
  CHECK(small * small > 0);
}

TEST_CASE("a device runs each job once, and a job may run a plan") {
  for (const Device& device : {cpu_device({.threads = 1}), cpu_device({.threads = 3}), reference_device()}) {
    std::vector<double> sums(7);
    device.run_jobs(sums.size(), [&](std::size_t job) {
      const Var ones = Tape().constant(Tensor::full({300, 300}, 1));
      sums[job] += evaluate(sum(exp(ones - 1) * static_cast<double>(job)), device).item();
    });
    CHECK(sums == std::vector<double>{0, 90'000, 180'000, 270'000, 360'000, 450'000, 540'000});
  }
}

TEST_CASE("of the jobs that fail, the first one's error is thrown") {
  const auto job = [](std::size_t number) {
    if (number >= 5) throw Error("job " + std::to_string(number));
  };
  for (const std::size_t threads : {1U, 3U})
    CHECK_FAILS(cpu_device({.threads = threads}).run_jobs(40, job), "job 5");
}
