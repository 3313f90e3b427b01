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

TEST_CASE("solve pivots past a zero and a tiny leading entry") {
  const Tape tape;
  for (const Device& device : test::cpu_devices()) {
    for (const double corner : {0.0, 1e-20}) {
      const Var a = tape.constant(Tensor({2, 2}, {corner, 2, 3, 1}));
      CHECK(relative_error(evaluate(solve(a, tape.constant(Tensor({2}, {4, 5}))), device),
                           Tensor({2}, {1, 2})) < 1e-15);
      CHECK(evaluate(log_determinant(a), device).item() == doctest::Approx(std::log(6)));
    }
  }
}

TEST_CASE("a random system is solved to rounding, and its determinant agrees with Cholesky's") {
  const Tape tape;
  for (const std::size_t n : {1, 7, 100}) {
    const Var a = tape.constant(Random(n).normal_tensor({n, n}));
    const Var b = tape.constant(Random(2).normal_tensor({n, 3}));
    CHECK(relative_error(evaluate(matmul(a, solve(a, b))), evaluate(b)) < 1e-11);
    const Tensor lower = evaluate(cholesky(matmul(a, transpose(a))));
    double expected = 0;
    for (std::size_t i = 0; i < n; ++i) expected += std::log(lower(i, i));
    CHECK(evaluate(log_determinant(a)).item() == doctest::Approx(expected).epsilon(1e-9));
  }
}

TEST_CASE("a singular matrix, or a NaN in one, does not give a finite answer") {
  const Tape tape;
  const Var b = tape.constant(Tensor({2}, {1, 1}));
  const Var singular = tape.constant(Tensor({2, 2}, {1, 2, 2, 4}));
  CHECK(!std::isfinite(evaluate(sum(solve(singular, b))).item()));
  CHECK(evaluate(log_determinant(singular)).item() == -std::numeric_limits<double>::infinity());
  for (std::size_t position = 0; position < 4; ++position) {
    Tensor a({2, 2}, {1, 0, 0, 1});
    a.values<double>()[position] = std::nan("");
    CHECK(std::isnan(evaluate(sum(solve(tape.constant(a), b))).item()));
    CHECK(std::isnan(evaluate(log_determinant(tape.constant(a))).item()));
  }
  CHECK_FAILS(solve(b, b), "solve: got shape (2), but needs a square matrix");
  CHECK_FAILS(solve(singular, concatenate({b, b}, 0)), "shapes (2, 2) and (4)");
}

TEST_CASE("a column of NaN that is not taken harms no derivative") {
  const Tape tape;
  const Var b = tape.constant(Tensor({2, 2}, {2, std::nan(""), 4, std::nan("")}));
  const Var taken = tape.constant(Tensor({1, 2}, {1, 0}));
  const auto f = [&](const Var& a) { return sum(select(taken, solve(a, b), 0)); };
  CHECK(evaluate(grad(f, tape.constant(Tensor({2, 2}, {2, 0, 0, 4})))) ==
        Tensor({2, 2}, {-0.5, -0.5, -0.25, -0.25}));
}

TEST_CASE("a singular matrix in a branch not taken harms no derivative") {
  const auto f = [](const Var& a) { return sum(select(a > 0, solve(a, a + 1) + log_determinant(a), 3 * a)); };
  CHECK(evaluate(grad(f, Tape().constant(Tensor({1, 1}, {0})))).item() == 3);
}
