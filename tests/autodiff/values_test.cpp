#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "support/devices.hpp"
#include "support/messages.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/autodiff/random.hpp"

using namespace tanml;
using namespace tanml::autodiff;

namespace {

void check_value(const Var& actual, const Tensor& expected) {
  for (const Device& device : test::cpu_devices())
    CHECK(relative_error(evaluate(actual, device), expected) < 1e-14);
}

}  // namespace

TEST_CASE("elementary functions match the standard library over the whole line") {
  struct Pair {
    const char* name;
    Var (*ours)(const Var&);
    double (*standard)(double);
  };
  const std::vector<Pair> pairs{
      {"sqrt", sqrt, std::sqrt},
      {"exp", exp, std::exp},
      {"expm1", expm1, std::expm1},
      {"log", log, std::log},
      {"log1p", log1p, std::log1p},
      {"sin", sin, std::sin},
      {"cos", cos, std::cos},
      {"erf", erf, std::erf},
      {"abs", abs, std::fabs},
      {"floor", floor, std::floor},
      {"tanh", tanh, std::tanh},
      {"sigmoid", sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {"softplus", softplus, [](double x) { return x > 40 ? x : std::log1p(std::exp(x)); }}};
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Tensor points({19}, {-infinity, -1e30, -2000, -60, -3, -1, -0.25, -1e-12, 0, 1e-12, 0.25, 1, 3, 60,
                             88.5, 2000, 1e30, infinity, std::nan("")});
  for (const Device& device : test::cpu_devices()) {
    for (const Precision precision : {Precision::float32, Precision::float64}) {
      const Tensor x = points.to(precision);
      for (const Pair& pair : pairs) {
        const Tensor y = evaluate(pair.ours(Tape().constant(x)), device, precision);
        for (std::size_t i = 0; i < x.size(); ++i) {
          INFO(std::string(pair.name), "(", x[i], ") = ", y[i], " on ", device.description());
          const Tensor expected = Tensor({}, {pair.standard(x[i])}).to(precision);
          CHECK(relative_error(Tensor({}, {y[i]}), expected, 1e-30) <
                (precision == Precision::float32 ? 1e-6 : 1e-14));
        }
      }
    }
  }
}

TEST_CASE("erf is within a few units in the last place, on both sides of where its formula changes") {
  const Tensor points = Random(1).uniform_tensor({4000}, -7, 7);
  for (const Device& device : test::cpu_devices()) {
    for (const Precision precision : {Precision::float32, Precision::float64}) {
      const Tensor x = points.to(precision);
      const Tensor y = evaluate(erf(Tape().constant(x)), device, precision);
      double worst = 0;
      for (std::size_t i = 0; i < x.size(); ++i) worst = std::max(worst, std::abs(y[i] / std::erf(x[i]) - 1));
      CHECK(worst < (precision == Precision::float32 ? 3e-7 : 6e-16));
    }
  }
}

TEST_CASE("reductions and products give the values worked out by hand") {
  const Tape tape;
  const Var a = tape.constant(Tensor({2, 3}, {1, 2, 3, 4, 5, 6}));
  check_value(sum(a, 0), Tensor({3}, {5, 7, 9}));
  check_value(mean(a, -1, Keep::yes), Tensor({2, 1}, {2, 5}));
  check_value(max(a), Tensor({}, {6}));
  check_value(norm(a), Tensor({}, {std::sqrt(91.0)}));
  check_value(log_sum_exp(log(a), 1), Tensor({2}, {std::log(6.0), std::log(15.0)}));
  check_value(softmax(log(a), 0), Tensor({2, 3}, {1. / 5, 2. / 7, 3. / 9, 4. / 5, 5. / 7, 6. / 9}));
  check_value(matmul(a, transpose(a)), Tensor({2, 2}, {14, 32, 32, 77}));
  check_value(squared_distances(a, a), Tensor({2, 2}, {0, 27, 27, 0}));

  const Var lower = cholesky(tape.constant(Tensor({2, 2}, {4, -99, 6, 25})));
  check_value(lower, Tensor({2, 2}, {2, 0, 3, 4}));
  check_value(solve_triangular(lower, tape.constant(Tensor({2}, {2, 11}))), Tensor({2}, {1, 2}));
  check_value(solve_triangular(lower, tape.constant(Tensor({2}, {8, 8})), Transposed::yes),
              Tensor({2}, {1, 2}));
}

TEST_CASE("rearrangements put each number where it belongs") {
  const Tape tape;
  const Var a = tape.constant(Tensor({2, 3}, {1, 2, 3, 4, 5, 6}));
  const Var positions = tape.constant(Tensor({2}, {1, 1}));
  check_value(flatten(transpose(a)), Tensor({6}, {1, 4, 2, 5, 3, 6}));
  check_value(concatenate({slice(a, 1, 2, 3), a}, 1), Tensor({2, 4}, {3, 1, 2, 3, 6, 4, 5, 6}));
  check_value(broadcast(at(a, 1), {2, 3}), Tensor({2, 3}, {4, 5, 6, 4, 5, 6}));
  check_value(gather(a, tape.constant(Tensor({3}, {1, -1, 2}))), Tensor({3, 3}, {4, 5, 6, 0, 0, 0, 0, 0, 0}));
  check_value(scatter(a, positions, 2), Tensor({2, 3}, {0, 0, 0, 5, 7, 9}));

  const Var own = unstack_tasks(a, tape.task_axis(2));
  check_value(sum_tasks(own * own), Tensor({3}, {17, 29, 45}));
  const auto dot = [](const std::vector<Var>& task, const std::vector<Var>& other) {
    return sum(task[0] * other[0]);
  };
  check_value(map_pairs(dot, {own}, {a}), Tensor({2, 2}, {14, 32, 32, 77}));
}

TEST_CASE("random numbers are uniform, and depend on the seed and both counters alone") {
  const Tape tape;
  const auto draw = [&](std::uint64_t seed, double iteration, double task) {
    return random_uniform({4000}, seed, tape.constant(Tensor({}, {iteration})), task);
  };
  const Var u = draw(1, 2, 3);
  CHECK(evaluate(mean(u)).item() == doctest::Approx(0.5).epsilon(0.01));
  CHECK(evaluate(mean(square(u))).item() == doctest::Approx(1.0 / 3).epsilon(0.01));
  for (const Var& other : {draw(2, 2, 3), draw(1, 3, 3), draw(1, 2, 4), draw(1, 3, 2)}) {
    CHECK(evaluate(mean(u * other)).item() == doctest::Approx(0.25).epsilon(0.01));
  }
  for (const Device& device : test::cpu_devices()) {
    CHECK(evaluate(u, device, Precision::float32).to(Precision::float64) == evaluate(u, reference_device()));
  }
}

TEST_CASE("a wrong shape is refused as it is recorded, with the operation and the shapes") {
  const Tape tape;
  const Var a = tape.input("a", {2, 3});
  CHECK_FAILS(a + tape.input("b", {2}), "add: shapes (2, 3) and (2) do not broadcast");
  CHECK_FAILS(matmul(a, a), "matmul: got shapes (2, 3) and (2, 3)");
  CHECK_FAILS(sum(a, 2), "shape (2, 3) has no axis 2");
  CHECK_FAILS(reshape(a, {4}), "reshape: shapes (2, 3) and (4) differ in size");
  CHECK_FAILS(slice(a, 1, 2, 4), "slice: [2, 4) is not a range");
  CHECK_FAILS(cholesky(a), "not square");
  CHECK_FAILS(a + Tape().input("a", {2, 3}), "different tapes");
  CHECK_FAILS(per_task(a, tape.task_axis(2)) + per_task(a, tape.task_axis(3)), "different task axes");
  CHECK_FAILS(grad([](const Var& x) { return x; }, a), "must return one number");
  CHECK_FAILS(Tensor({2, 2}, {1, 2, 3}), "(2, 2)");
}
