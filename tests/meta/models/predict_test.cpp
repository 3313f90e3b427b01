#include <cmath>
#include <future>

#include "fixtures.hpp"
#include "meta/training/allocations.hpp"
#include "support/messages.hpp"

namespace tanml::meta {
namespace {

/// Its table has x with mean 20 and deviation 10, and y with mean 300 and deviation 100.
Model linear_maml() {
  return Model::train(table_of("a,10,200\na,30,400\nb,10,400\nb,30,200\n"),
                      {.recipe = Recipe::paper,
                       .algorithm = AlgorithmKind::maml,
                       .hidden = std::vector<std::size_t>{},
                       .inner_rate = 0.1,
                       .iterations = 3,
                       .precision = autodiff::Precision::float64});
}

TEST_CASE("a prediction is a gradient step on standardised columns in the table's units") {
  const Model model = linear_maml();
  const double w = model.parameters().at("theta0.0")[0];
  const double b = model.parameters().at("theta0.0")[1];
  // Standardised, p has the point (2, 3), and the gradient of (2w + b − 3)² is 2 (2w + b − 3) (2, 1).
  const double step = 0.1 * 2 * (2 * w + b - 3);
  const auto adapted = [&](double x) { return 300 + 100 * ((w - 2 * step) * (x - 20) / 10 + b - step); };

  std::vector<std::string> notes;
  const Tensor mean = predicted(model, table_of("p,50,\nq,0,\nr,1,1\np,40,600\np,-10,\n"), noting(notes));
  REQUIRE(mean.shape() == autodiff::Shape{3, 1});
  CHECK(mean[0] == doctest::Approx(adapted(50)));
  CHECK(mean[1] == doctest::Approx(300 + 100 * (-2 * w + b)));
  CHECK(mean[2] == doctest::Approx(adapted(-10)));
  CHECK(notes == std::vector<std::string>{"Predicted 1 task without any value of \"y\" to adapt to."});
}

TEST_CASE("a model compiles nothing for a task like one that it has predicted") {
  const Model model = linear_maml();
  const auto allocations_for = [&](const Table& table) {
    const std::size_t before = test::allocations();
    model.predict(table);
    return test::allocations() - before;
  };
  const std::size_t first = allocations_for(table_of("p,1,2\np,3,\n"));
  CHECK(allocations_for(table_of("q,4,5\nq,6,7\nq,8,\n")) < first / 5);
}

TEST_CASE("threads that share a model get what they would alone") {
  const Model model = linear_maml();
  const auto agrees = [&](const Table& table) {
    const Tensor alone = predicted(linear_maml(), table);
    bool same = true;
    for (int repeat = 0; repeat < 300; ++repeat) same &= predicted(model, table) == alone;
    return same;
  };
  auto other = std::async(std::launch::async, agrees, table_of("p,1,2\np,3,\n"));
  CHECK(agrees(table_of("q,40,500\nq,60,\n")));
  CHECK(other.get());
}

TEST_CASE("a table with no open row has no predictions") {
  CHECK(predicted(linear_maml(), table_of("p,1,2\n")).size() == 0);
}

TEST_CASE("constant columns give predictions near the constant") {
  const Model model = Model::train(table_of("a,0.1,7\na,0.1,7\nb,0.1,7\nb,0.1,7\n"),
                                   {.algorithm = AlgorithmKind::maml, .iterations = 300});
  CHECK(predicted(model, table_of("p,0.1,7\np,0.1,\n")).item() == doctest::Approx(7).epsilon(1e-3));
}

TEST_CASE("a prediction that overflows is an error and not a number") {
  CHECK_FAILS(linear_maml().predict(table_of("p,1e99,1\np,1e99,\n")),
              "in.csv: a prediction for task \"p\" overflows");
}

TEST_CASE("a table with other columns than the model's is refused") {
  CHECK_FAILS(linear_maml().predict(table_of("p,1,\n", /*ordered=*/true)),
              "not made with the model's columns");
}

}  // namespace
}  // namespace tanml::meta
