// Inputs on which other engines have gone wrong.
#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <limits>

#include "support/devices.hpp"
#include "support/messages.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/optimisers.hpp"
#include "tanml/autodiff/plan.hpp"
#include "tanml/autodiff/random.hpp"

using namespace tanml;
using namespace tanml::autodiff;

namespace {

/// Computes f at a point that the compiler cannot see, on every back end and in both precisions.
void check_at(const Tensor& point, const Function& f, const Tensor& expected, double tolerance = 1e-6) {
  for (const Device& device : test::cpu_devices()) {
    for (const Precision precision : {Precision::float32, Precision::float64}) {
      INFO(device.description());
      Store store(device, precision);
      store.set("x", point);
      store.compile({{"y", f(Tape().input("x", point.shape()))}}).run();
      CHECK(relative_error(store.get("y"), expected) <= tolerance);
    }
  }
}

Function gradient_of(const Function& f) {
  return [f](const Var& x) { return grad(f, x); };
}

Function hessian_of(const Function& f) {
  return [f](const Var& x) { return hessian(f, x); };
}

/// Turns NaN into a number that can be expected.
Function nan_as_99(const Function& f) {
  return [f](const Var& x) {
    const Var y = f(x);
    return select(equal(y, y), y, 99);
  };
}

/// Of a function that acts on each element.
Function slope_of(const Function& f) {
  return gradient_of([f](const Var& x) { return sum(f(x)); });
}

Var first_row_only(const Var& rows) {
  Tensor mask = Tensor::full({rows.shape()[0], 1}, 0);
  mask.set({0, 0}, 1);
  return sum(select(rows.tape().constant(mask), rows, 0));
}

}  // namespace

TEST_CASE("the norm of a zero vector has gradient 0, and its square has Hessian 2I") {
  const Tensor zero({2}, {0, 0});
  check_at(zero, gradient_of(norm), zero, 0);
  check_at(zero, hessian_of([](const Var& x) { return square(norm(x)); }), Tensor({2, 2}, {2, 0, 0, 2}), 0);
}

TEST_CASE("cross-entropy survives logits of 1e8") {
  const auto loss = [](const Var& logits) { return -at(log_softmax(logits, 0), 1); };
  check_at(Tensor({2}, {1e8, 1e8}), loss, Tensor({}, {0.693147}));
  check_at(Tensor({2}, {1e8, 1e8}), gradient_of(loss), Tensor({2}, {0.5, -0.5}));
}

TEST_CASE("squared distances do not cancel, and are exactly 0 from a point to itself") {
  const Tensor points({3, 1}, {10000, 10001, -7});
  const Tensor expected({3, 2}, {0, 1, 1, 0, 10007.0 * 10007, 10008.0 * 10008});
  const auto near = [](const Var& distances) { return slice(slice(distances, 0, 0, 2), 1, 0, 2); };
  check_at(
      points, [&](const Var& x) { return near(squared_distances(x, x)); }, Tensor({2, 2}, {0, 1, 1, 0}), 0);
  check_at(
      points, [](const Var& x) { return squared_distances(x, slice(x, 0, 0, 2)); }, expected);
  const auto by_task = [&](const Var& x) {
    const Var own = reshape(unstack_tasks(x, x.tape().task_axis(3)), {1, 1});
    return near(stack_tasks(flatten(squared_distances(own, x))));
  };
  check_at(points, by_task, Tensor({2, 2}, {0, 1, 1, 0}), 0);
}

TEST_CASE("a NaN or infinity in the branch not taken reaches neither value nor derivative") {
  const auto f = [](const Var& x) { return sum(select(x > 0, sqrt(x) * log(x), 3 * x)); };
  const Tensor points({3}, {1, 0, -1});
  check_at(points, f, Tensor({}, {-3}));
  check_at(points, gradient_of(f), Tensor({3}, {1, 3, 3}));
  check_at(points, hessian_of(f), Tensor::full({3, 3}, 0), 0);
}

TEST_CASE("a NaN or infinity in a padded row reaches neither value nor derivative") {
  const auto loss = [](const Var& w) {
    const Var x = w.tape().constant(
        Tensor({3, 2}, {1, 2, std::nan(""), 1, std::numeric_limits<double>::infinity(), 0}));
    return sum(select(w.tape().constant(Tensor({3}, {1, 0, 0})), square(matmul(x, w)), 0));
  };
  const Tensor w({2}, {1, 1});
  check_at(w, loss, Tensor({}, {9}));
  check_at(w, gradient_of(loss), Tensor({2}, {6, 12}));
  check_at(w, hessian_of(loss), Tensor({2, 2}, {2, 4, 4, 8}));
}

TEST_CASE("a chain of 300,000 operations differentiates and is freed") {
  const auto chain = [](Var x) {
    for (int link = 0; link < 300'000; ++link) x = -x;
    return x;
  };
  const Var slope = grad(chain, Tape().constant(Tensor({1}, {2})));
  CHECK(evaluate(slope, reference_device()).item() == 1);
  CHECK(evaluate(slope).item() == 1);
}

TEST_CASE("Rosenbrock's function has its known Hessian at the minimum") {
  const auto f = [](const Var& x) {
    return square(1 - at(x, 0)) + 100 * square(at(x, 1) - square(at(x, 0)));
  };
  const Tensor minimum({2}, {1, 1});
  check_at(minimum, hessian_of(f), Tensor({2, 2}, {802, -400, -400, 200}));
  check_at(
      minimum, [&](const Var& x) { return hessian_vector_product(f, x, x); }, Tensor({2}, {402, -200}));
}

TEST_CASE("a Jacobian has the result's axes first") {
  const auto f = [](const Var& x) { return stack({at(x, 0) * at(x, 1), at(x, 1), sum(x)}); };
  check_at(
      Tensor({2}, {2, 5}), [&](const Var& x) { return jacobian(f, x); }, Tensor({3, 2}, {5, 2, 0, 1, 1, 1}));
}

TEST_CASE("the derivative of x^1.875 at 0 is 0") {
  check_at(Tensor({}, {0}), gradient_of([](const Var& x) { return pow(x, 1.875); }), Tensor({}, {0}), 0);
}

TEST_CASE("nested derivatives do not confuse their variables") {
  // d/dx [x · d/dy (x + y)] is 1, and 2 if the inner derivative also sees x.
  const auto f = [](const Var& x) { return x * grad([&](const Var& y) { return x + y; }, x); };
  check_at(Tensor({}, {1}), gradient_of(f), Tensor({}, {1}), 0);
}

TEST_CASE("a column never meets a vector in an n by n broadcast") {
  const Tape tape;
  CHECK_FAILS(tape.input("predictions", {4, 1}) - tape.input("targets", {4}), "(4, 1) and (4)");
  CHECK_FAILS(tape.input("outputs", {4, 4, 1}) - tape.input("labels", {4, 4}), "(4, 4, 1) and (4, 4)");
}

TEST_CASE("a factorisation or solve that fails in the branch not taken harms no derivative") {
  const Function factor = [](const Var& a) { return sum(select(a > 0, cholesky(a), 3 * a)); };
  check_at(Tensor({1, 1}, {-1}), gradient_of(factor), Tensor({1, 1}, {3}));
  check_at(Tensor({1, 1}, {0}), gradient_of(factor), Tensor({1, 1}, {3}));
  for (const Transposed transposed : {Transposed::no, Transposed::yes}) {
    const Function solved = [&](const Var& a) {
      return sum(select(a > 0, solve_triangular(a, a + 1, transposed), 3 * a));
    };
    check_at(Tensor({1, 1}, {0}), gradient_of(solved), Tensor({1, 1}, {3}));
    check_at(Tensor({1, 1}, {0}), hessian_of(solved), Tensor::full({1, 1, 1, 1}, 0), 0);
  }
  // The first task's matrix is diag(4, 4), and the second's is not positive definite.
  const Function by_task = [](const Var& x) {
    const Var own = unstack_tasks(x, x.tape().task_axis(2));
    const Var lower = cholesky(own * x.tape().constant(Tensor({2, 2}, {1, 0, 0, 1})));
    return sum_tasks(select(own > 0, sum(square(solve_triangular(lower, broadcast(own, {2})))), square(own)));
  };
  check_at(Tensor({2}, {4, -1}), gradient_of(by_task), Tensor({2}, {2, -2}));
  check_at(Tensor({2}, {4, -1}), hessian_of(by_task), Tensor({2, 2}, {0, 0, 0, 2}));
}

TEST_CASE("the rows of a factor or solution that are taken have derivatives although later ones are NaN") {
  const Function root = [](const Var& a) { return first_row_only(cholesky(reshape(a, {2, 2}))); };
  const Tensor indefinite({4}, {4, 0, 6, 1});
  check_at(indefinite, gradient_of(root), Tensor({4}, {0.25, 0, 0, 0}));
  check_at(indefinite, slope_of(gradient_of(root)), Tensor({4}, {-1. / 32, 0, 0, 0}));
  // The first row of the solution is x₁ / x₀, and the second divides by 0.
  const Function quotient = [](const Var& x) {
    return first_row_only(solve_triangular(reshape(x, {2, 2}), slice(reshape(x, {2, 2}), 1, 1, 2)));
  };
  check_at(Tensor({4}, {2, 6, 1, 0}), gradient_of(quotient), Tensor({4}, {-1.5, 0.5, 0, 0}));
  check_at(Tensor({4}, {2, 6, 1, 0}), slope_of(gradient_of(quotient)), Tensor({4}, {1.25, -0.25, 0, 0}));
  // A row that is taken keeps its NaN.
  check_at(Tensor({4}, {-4, 0, 6, 1}), nan_as_99([&](const Var& a) { return at(grad(root, a), 0); }),
           Tensor({}, {99}));
}

TEST_CASE("a log_sum_exp of nothing but minus infinity harms no derivative of an outer one") {
  const Function nested = [](const Var& x) {
    return log_sum_exp(stack({log_sum_exp(slice(x, 0, 0, 2), 0), at(x, 2)}), 0);
  };
  constexpr double never = -std::numeric_limits<double>::infinity();
  const Tensor point({3}, {never, never, 0.7});
  check_at(point, nested, Tensor({}, {0.7}));
  check_at(point, gradient_of(nested), Tensor({3}, {0, 0, 1}));
  check_at(point, hessian_of(nested), Tensor::full({3, 3}, 0), 0);
  check_at(
      Tensor::full({3}, never), [&](const Var& x) { return equal(nested(x), never); }, Tensor({}, {1}));
  check_at(
      Tensor({3}, {1, -never, 0}), [&](const Var& x) { return equal(nested(x), -never); }, Tensor({}, {1}));
}

TEST_CASE("the derivative of a function that picks among numbers does not hide a NaN") {
  const Tensor point({3}, {1, std::nan(""), -1});
  const auto check_slope = [&](const Function& f, std::initializer_list<double> expected) {
    check_at(point, nan_as_99(slope_of(f)), Tensor({3}, expected), 0);
  };
  check_slope([](const Var& x) { return max(x); }, {99, 99, 99});
  check_slope([](const Var& x) { return min(x); }, {99, 99, 99});
  check_slope([](const Var& x) { return maximum(x, 0); }, {1, 99, 0});
  check_slope([](const Var& x) { return minimum(0, x); }, {0, 99, 1});
  check_slope([](const Var& x) { return clip(x, 0, 2); }, {1, 99, 0});
  check_slope([](const Var& x) { return abs(x); }, {1, 99, -1});
  check_slope(relu, {1, 99, 0});
}

TEST_CASE("a NaN that is picked in the branch not taken harms no derivative") {
  const std::vector<Function> pickers{relu, [](const Var& x) { return maximum(x, 0); },
                                      [](const Var& x) { return max(x, 1, Keep::yes); }};
  for (const Function& pick : pickers) {
    const Function loss = [&](const Var& w) {
      const Var rows = w.tape().constant(Tensor({2, 2}, {1, -5, std::nan(""), 1}));
      return first_row_only(pick(rows + at(w, 0)) * at(w, 1));
    };
    // It is (1 + w₀) w₁.
    check_at(Tensor({2}, {1, 3}), gradient_of(loss), Tensor({2}, {3, 2}));
    check_at(Tensor({2}, {1, 3}), hessian_of(loss), Tensor({2, 2}, {0, 1, 1, 0}));
  }
}

TEST_CASE("an infinite slope after a max reaches only the largest number") {
  const Function losers_slope = [](const Var& x) {
    return at(grad([](const Var& y) { return sqrt(max(y)); }, x), 1);
  };
  check_at(Tensor({2}, {0, -1}), losers_slope, Tensor({}, {0}), 0);
}

TEST_CASE("the derivatives of sigmoid, softplus and tanh keep their digits in the tails") {
  const Function hyperbolic = [](const Var& x) { return tanh(x); };
  for (const double x : {-40.0, -18.0, 0.5, 4.75, 5.25, 6.25, 18.0, 40.0}) {
    INFO(x);
    const auto check_ratio = [&](const Function& f, double expected) {
      check_at(
          Tensor({}, {x}), [&](const Var& point) { return f(point) / expected; }, Tensor({}, {1}), 3e-5);
    };
    const double bell = 0.25 / std::pow(std::cosh(x / 2), 2);
    check_ratio(gradient_of(sigmoid), bell);
    check_ratio(hessian_of(sigmoid), -bell * std::tanh(x / 2));
    check_ratio(hessian_of(softplus), bell);
    check_ratio([&](const Var& point) { return grad(hyperbolic, point / 2); }, 4 * bell);
    check_ratio([&](const Var& point) { return hessian(hyperbolic, point / 2); },
                -8 * bell * std::tanh(x / 2));
  }
}

TEST_CASE("the gradient through a step of Adam is finite for a weight whose gradient is 0") {
  // The first step is w − rate · g / (|g| + ε), with g = 2w.
  const Adam adam{.rate = 0.1, .epsilon = 0.01};
  const Function stepped = [&](const Var& w) { return adam.step(adam.start({w}), {2 * w})[0]; };
  check_at(Tensor({2}, {0, 1}), slope_of(stepped), Tensor({2}, {1 - 0.2 / 0.01, 1 - 0.002 / (2.01 * 2.01)}));
}

TEST_CASE("a child process can evaluate after its parent has used threads") {
  const Device device = cpu_device({.threads = 2});
  const Var a = Tape().constant(Random(1).normal_tensor({600, 600}));
  const Var total = sum(matmul(a, a));
  const Tensor expected = evaluate(total, device);
  Store store(device, Precision::float64);
  Plan plan = store.compile({{"total", total}});
  const auto all_is_well = [&] {
    plan.run();
    return store.get("total") == expected && evaluate(total, device) == expected;
  };
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    alarm(120);  // Ends a hang.
    _exit(all_is_well() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(all_is_well());
}
