#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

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

/// The batched product by its definition. Both have the shape (tasks, p, q, rows, columns), where 1
/// stretches.
Tensor product_by_definition(const Tensor& a, const Tensor& b) {
  Shape shape = a.shape();
  for (std::size_t axis = 0; axis < 3; ++axis) shape[axis] = std::max(shape[axis], b.shape()[axis]);
  shape[4] = b.shape()[4];
  Tensor product = Tensor::full(shape, 0);
  for (std::size_t position = 0; position < product.size(); ++position) {
    Shape index(5);
    for (std::size_t axis = 5, rest = position; axis-- > 0; rest /= shape[axis])
      index[axis] = rest % shape[axis];
    const auto entry = [&](const Tensor& x, std::size_t row, std::size_t column) {
      return x(index[0] % x.shape()[0], index[1] % x.shape()[1], index[2] % x.shape()[2], row, column);
    };
    for (std::size_t k = 0; k < a.shape()[4]; ++k)
      product.values<double>()[position] += entry(a, index[3], k) * entry(b, k, index[4]);
  }
  return product;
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
      {"lgamma", lgamma, std::lgamma},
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

TEST_CASE("digamma and its derivatives match mpmath's") {
  const std::vector<std::array<double, 4>> table{
      {1e-08, -100000000.57721564, 1.0000000000000002e+16, -2e+24},
      {0.25, -4.2274535333762655, 17.19732915450711, -129.32773993753693},
      {1, -0.5772156649015329, 1.6449340668482264, -2.4041138063191885},
      {1.5, 0.03648997397857652, 0.9348022005446793, -0.82879664423432},
      {7.25, 1.910453526883736, 0.14787923315893217, -0.02182895229519774},
      {12.5, 2.4851956512749123, 0.08328522460157838, -0.006932436585788241},
      {1e6, 13.815510057964191, 1.0000005000001667e-06, -1.0000010000005e-12},
      {-0.25, 2.9141391202135276, 18.541879647671607, 122.69736678366236},
      {-2.5, 1.103156640645243, 9.539246644989124, -0.1082040516417274},
      {-7.875, -5.458631940495501, 67.27461257919778, -1022.3085975573977},
      {-1000.125, 14.492855717113763, 67.39287502760575, 1022.2943898857178}};
  Function f = [](const Var& x) { return lgamma(x); };
  for (std::size_t order = 1; order <= 3; ++order) {
    f = [f](const Var& x) { return grad(f, x); };
    for (const auto& row : table) {
      INFO("derivative ", order, " of lgamma at ", row[0]);
      const Var ratio = f(Tape().constant(Tensor({}, {row[0]}))) / row[order];
      for (const Device& device : test::cpu_devices()) {
        CHECK(std::abs(evaluate(ratio, device).item() - 1) < 5e-14);
        CHECK(std::abs(evaluate(ratio, device, Precision::float32).item() - 1) < 3e-7);
      }
    }
  }
}

TEST_CASE("digamma is infinite or NaN at its poles and at the ends of the line") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Var x = Tape().constant(Tensor({6}, {0, -3, -1e300, -infinity, infinity, std::nan("")}));
  const Var slopes = grad([](const Var& point) { return sum(digamma(point)); }, x);
  for (const Device& device : test::cpu_devices()) {
    CHECK(to_string(evaluate(digamma(x), device)) == "[-inf, nan, nan, nan, inf, nan]");
    CHECK(to_string(evaluate(slopes, device)) == "[inf, inf, inf, nan, 0, nan]");
  }
}

TEST_CASE("atan2 knows the quadrant, and has a slope where the squares would overflow") {
  constexpr double pi = std::numbers::pi;
  const Tape tape;
  check_value(atan2(tape.constant(Tensor({4}, {1, 1, -1, 0})), tape.constant(Tensor({4}, {1, -1, 0, -2}))),
              Tensor({4}, {pi / 4, 3 * pi / 4, -pi / 2, pi}));
  const Var slope = grad([](const Var& y) { return atan2(y, 3e200); }, tape.constant(Tensor({}, {4e200})));
  check_value(1e200 * slope, Tensor({}, {3.0 / 25}));
}

TEST_CASE("min, the positions of extremes and running sums give the values worked out by hand") {
  const Tape tape;
  const Var a = tape.constant(Tensor({2, 5}, {3, 7, 2, 7, 2, 4, 1, 9, 7, 5}));
  check_value(min(a), Tensor({}, {1}));
  check_value(min(a, 0), Tensor({5}, {3, 1, 2, 7, 2}));
  check_value(argmax(a), Tensor({}, {7}));
  check_value(argmax(a, 1), Tensor({2}, {1, 2}));
  check_value(argmin(a, -1, Keep::yes), Tensor({2, 1}, {2, 1}));
  check_value(argmin(a, 0), Tensor({5}, {0, 1, 0, 0, 0}));
  check_value(cumsum(a, 1), Tensor({2, 5}, {3, 10, 12, 19, 21, 4, 5, 14, 21, 26}));
  check_value(cumsum(a, 0), Tensor({2, 5}, {3, 7, 2, 7, 2, 7, 8, 11, 14, 7}));

  const Var spoilt = tape.constant(Tensor({2, 3}, {1, std::nan(""), 3, 2, 1, 3}));
  for (const Device& device : test::cpu_devices()) {
    CHECK(to_string(evaluate(min(spoilt, 1), device)) == "[nan, 1]");
    CHECK(to_string(evaluate(argmax(spoilt, 1), device)) == "[nan, 2]");
    CHECK(to_string(evaluate(cumsum(at(spoilt, 0), 0), device)) == "[1, nan, nan]");
  }
}

TEST_CASE("min finds the least of a long row wherever it lies") {
  Tensor rows = Tensor::full({131, 131}, 5);
  for (std::size_t i = 0; i < 131; ++i) rows.set({i, i}, 2);
  for (const int axis : {0, 1}) check_value(min(Tape().constant(rows), axis), Tensor::full({131}, 2));
}

TEST_CASE("compound assignment changes a variable but not its copies") {
  const Var before = Tape().constant(Tensor({2}, {1, 2}));
  Var x = before;
  x += x;
  x *= 3;
  x -= before;
  x /= 2;
  check_value(x, Tensor({2}, {2.5, 5}));
  check_value(before, Tensor({2}, {1, 2}));
}

TEST_CASE("a mask for each batch broadcasts with a matrix") {
  const Tape tape;
  const Var masks = tape.constant(Tensor({2, 1, 2}, {1, 0, 0, 1}));
  check_value(select(masks, tape.constant(Tensor({2, 2}, {1, 2, 3, 4})), 9),
              Tensor({2, 2, 2}, {1, 9, 3, 9, 9, 2, 9, 4}));
}

TEST_CASE("a batched product multiplies matrix by matrix, whichever operands are per-task") {
  struct Case {
    Shape left, right, result;
    Shape full_left, full_right;  // With two batch axes, and no vectors.
  };
  const std::vector<Case> cases{{{2, 3, 4}, {4, 5}, {2, 3, 5}, {1, 2, 3, 4}, {1, 1, 4, 5}},
                                {{3, 4}, {2, 4, 5}, {2, 3, 5}, {1, 1, 3, 4}, {1, 2, 4, 5}},
                                {{2, 3, 4}, {4}, {2, 3}, {1, 2, 3, 4}, {1, 1, 4, 1}},
                                {{4}, {2, 4, 5}, {2, 5}, {1, 1, 1, 4}, {1, 2, 4, 5}},
                                {{2, 3, 4}, {2, 4, 5}, {2, 3, 5}, {1, 2, 3, 4}, {1, 2, 4, 5}},
                                {{5, 1, 2, 4}, {7, 4, 3}, {5, 7, 2, 3}, {5, 1, 2, 4}, {1, 7, 4, 3}}};
  Random random(1);
  for (const Case& example : cases) {
    for (const auto& [left_tasks, right_tasks] : {std::pair(1U, 1U), {3, 1}, {1, 3}, {3, 3}}) {
      INFO(to_string(example.left), " with ", to_string(example.right));
      const Tape tape;
      const TaskAxis tasks = tape.task_axis(3);
      const auto draw = [&](std::size_t count, Shape shape) {
        shape.insert(shape.begin(), count);
        return random.normal_tensor(shape);
      };
      const auto operand = [&](const Tensor& x, const Shape& shape) {
        return reshape(x.shape()[0] == 1 ? tape.constant(x) : unstack_tasks(tape.constant(x), tasks), shape);
      };
      const Tensor a = draw(left_tasks, example.full_left);
      const Tensor b = draw(right_tasks, example.full_right);
      const Var product = matmul(operand(a, example.left), operand(b, example.right));
      CHECK(product.shape() == example.result);
      const Tensor expected = product_by_definition(a, b);
      check_value(reshape(product.tasks().shared() ? product : stack_tasks(product), expected.shape()),
                  expected);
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
  CHECK_FAILS(matmul(broadcast(a, {4, 2, 3}), tape.input("c", {5, 3, 2})), "(4, 2, 3) and (5, 3, 2)");
  CHECK_FAILS(argmin(a, 2), "argmin: shape (2, 3) has no axis 2");
  CHECK_FAILS(sum(a, 2), "shape (2, 3) has no axis 2");
  CHECK_FAILS(reshape(a, {4}), "reshape: shapes (2, 3) and (4) differ in size");
  CHECK_FAILS(slice(a, 1, 2, 4), "slice: [2, 4) is not a range");
  CHECK_FAILS(at(a, 2), "at: shape (2, 3) has no row 2");
  CHECK_FAILS(stack({a, 0}), "stack: shapes (2, 3) and () differ");
  CHECK_FAILS(broadcast(0, {2}), "use Tape::constant");
  CHECK_FAILS(cholesky(a), "not square");
  CHECK_FAILS(a + Tape().input("a", {2, 3}), "different tapes");
  CHECK_FAILS(per_task(a, tape.task_axis(2)) + per_task(a, tape.task_axis(3)), "different task axes");
  CHECK_FAILS(grad([](const Var& x) { return x; }, a), "must return one number");
  CHECK_FAILS(Tensor({2, 2}, {1, 2, 3}), "(2, 2)");
}
