// The default recipe from a table to its predictions.
#include <algorithm>
#include <cmath>
#include <functional>

#include "fixtures.hpp"
#include "support/messages.hpp"

namespace tanml::meta {
namespace {

using doctest::Approx;

/// `row` gets a task's own standard normal number and a row's, and returns x and y.
using RowMaker = std::function<std::pair<double, double>(double own, int index, Random& random)>;

std::string rows_of(int tasks, int rows, std::uint64_t seed, const RowMaker& row) {
  Random random(seed);
  std::string text;
  for (int task = 0; task < tasks; ++task) {
    const double own = random.normal();
    for (int index = 0; index < rows; ++index) {
      const auto [x, y] = row(own, index, random);
      text += fmt::format("s{}t{},{},{}\n", seed, task, x, y);
    }
  }
  return text;
}

std::pair<double, double> noisy_line(double own, int /*index*/, Random& random) {
  const double x = random.uniform(-1, 1);
  return {x, own * (1 + x) + 0.1 * random.normal()};
}

const Settings quick{.iterations = 150};

Scores scores_on(const RowMaker& row, int tasks, const Settings& settings = quick) {
  return Model::train(table_of(rows_of(tasks, 8, 1, row)), settings)
      .evaluate(table_of(rows_of(100, 8, 2, row)))
      .front()
      .overall;
}

Prediction prediction_of(const Model& model, const std::string& rows) {
  return model.predict(table_of(rows)).front().values;
}

TEST_CASE("under the default recipe every algorithm nears the noise and has honest intervals") {
  for (const AlgorithmKind algorithm : {AlgorithmKind::maml, AlgorithmKind::meta_sgd,
                                        AlgorithmKind::generalized_meta_sgd, AlgorithmKind::tanml}) {
    CAPTURE(algorithm);
    const Scores scores = scores_on(noisy_line, 32, {.algorithm = algorithm, .iterations = 300});
    CHECK(scores.model.rmse < 0.14);
    CHECK(scores.model.coverage.value() == Approx(0.9).scale(0).epsilon(0.07));
  }
}

TEST_CASE("intervals are not too wide where there is no noise") {
  const RowMaker exact_sine = [](double own, int /*index*/, Random& random) {
    const double x = random.uniform(-1, 1);
    return std::pair(x, own * std::sin(x));
  };
  CHECK(scores_on(exact_sine, 256, {}).model.coverage.value() == Approx(0.9).scale(0).epsilon(0.055));
}

TEST_CASE("ten tasks are enough to beat the mixed model where slopes vary") {
  CHECK(baseline(scores_on(noisy_line, 10), "mixed-model").ratio.value() < 0.2);
}

TEST_CASE("the units of a table do not change its model") {
  const double plain = scores_on(noisy_line, 16).model.rmse;
  for (const auto& [offset, unit] : {std::pair{-1e9, 1.0}, {0.0, 1e9}, {0.0, 1e-9}}) {
    const auto converted = [offset = offset, unit = unit](double own, int index, Random& random) {
      const auto [x, y] = noisy_line(own, index, random);
      return std::pair{offset + unit * x, offset + unit * y};
    };
    CHECK(scores_on(converted, 16).model.rmse / unit == Approx(plain).scale(0).epsilon(0.05));
  }
}

TEST_CASE("an interval narrows from no support rows to one and to many") {
  const Model model = Model::train(table_of(rows_of(32, 8, 1, noisy_line)), quick);
  std::string rows = "none,0.5,\none,0,1\none,0.5,\n";
  // Duplicates, and more of them than the head takes.
  for (int row = 0; row < 600; ++row) rows += row % 2 == 0 ? "many,0,0.9\n" : "many,0,1.1\n";
  const auto [mean, lower, upper] = prediction_of(model, rows + "many,0.5,\n");
  CHECK(upper[0] - lower[0] == Approx(2 * 1.645 * 1.5).scale(0).epsilon(0.4));
  CHECK(upper[1] - lower[1] < (upper[0] - lower[0]) / 3);
  CHECK(upper[2] - lower[2] < upper[1] - lower[1]);
  CHECK(mean[1] == Approx(1.5).epsilon(0.1));
  CHECK(mean[2] == Approx(1.5).epsilon(0.05));
}

TEST_CASE("a skewed target that is never negative gets a skewed interval that is not either") {
  const auto amounts = [](double own, int /*index*/, Random& random) {
    return std::pair{random.uniform(), std::exp(own + 0.7 * random.normal())};
  };
  const Model model = Model::train(table_of(rows_of(48, 8, 1, amounts)), quick);
  const auto [mean, lower, upper] =
      prediction_of(model, "new,0.5,\nzero,0.5,0\nzero,0.4,0\nzero,0.6,\nowing,0.5,-9\nowing,0.5,\n");
  CHECK(upper[0] - mean[0] > 2 * (mean[0] - lower[0]));
  CHECK(lower[0] >= 0);
  CHECK(lower[1] == 0);
  CHECK(lower[2] < 0);
}

TEST_CASE("a constant target is predicted at its own size and a constant feature leaves the levels") {
  const auto constant = [](double /*own*/, int index, Random& /*random*/) {
    return std::pair<double, double>{index, 3e-9};
  };
  const Prediction flat =
      prediction_of(Model::train(table_of(rows_of(5, 4, 1, constant)), quick), "p,1,3e-9\np,2,\n");
  CHECK(flat.lower.item() == Approx(3e-9).scale(0).epsilon(0.03));
  CHECK(flat.upper.item() == Approx(3e-9).scale(0).epsilon(0.03));

  const auto levels = [](double own, int /*index*/, Random& random) {
    return std::pair{7.0, own + 0.1 * random.normal()};
  };
  CHECK(scores_on(levels, 16).model.rmse < 0.13);
}

TEST_CASE("a skewed input is seen on a logarithmic scale too") {
  const auto response = [](double own, int index, Random& random) {
    return std::pair{std::pow(10, index), own * index + 0.1 * random.normal()};
  };
  CHECK(scores_on(response, 16).model.rmse < 0.3);
  CHECK(scores_on(response, 16, {.without = std::vector{Part::log_inputs}, .iterations = 150}).model.rmse >
        0.6);
}

TEST_CASE("a long series is forecast from its latest rows in whatever order they come") {
  const auto walk = [level = 0.0](double /*own*/, int index, Random& random) mutable {
    level = (index == 0 ? 0 : level) + random.normal();
    return std::pair<double, double>{index, level};
  };
  const Model model = Model::train(table_of(rows_of(12, 600, 1, walk), true), quick);
  std::string rows = "p,600,\n";
  for (int day = 599; day >= 0; --day) rows += fmt::format("p,{},{}\n", day, day / 30 + day % 2);
  CHECK(predicted(model, table_of(rows, true)).item() == Approx(19.5).scale(0).epsilon(0.1));
}

}  // namespace
}  // namespace tanml::meta
