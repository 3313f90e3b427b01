// The predictive distribution, for each kind of target.
#include <algorithm>

#include "panel.hpp"
#include "support/scratch.hpp"

namespace tanml::meta::panel {
namespace {

double poisson(double mean, Random& random) {
  double count = -1;
  for (double total = 0; total < mean; total -= std::log(1 - random.uniform())) ++count;
  return count;
}

struct Kind {
  const char* likelihood;
  double most;
  std::function<void(Row&, Random&)> fill;
};

TEST_CASE("each kind of target gets its likelihood, its true total and possible bounds") {
  const std::vector<Kind> kinds{
      {"negative-binomial", 60,
       [](Row& row, Random& random) { row.y = poisson(std::exp(0.7 * row.level - 0.7), random); }},
      {"hurdle", 300,
       [](Row& row, Random& random) {
         row.y = random.uniform() < 0.25 ? 40 * std::exp(0.3 * random.normal()) : 0;
       }},
      {"bernoulli", 1, [](Row& row, Random& random) { row.y = row.level + random.normal() > 1 ? 1 : 0; }},
      {"bounded", 10,
       [](Row& row, Random& random) { row.y = std::min(8.5 + row.level + random.normal(), 10.0); }}};
  for (const Kind& kind : kinds) {
    CAPTURE(std::string(kind.likelihood));
    const Model model = train(generate(80, 12, 1, kind.fill));
    CHECK(model.likelihood() == kind.likelihood);
    const Forecast forecast(model, generate(200, 12, 2, kind.fill), 8);
    CHECK(forecast.mean() / forecast.mean_of([&](std::size_t i) { return forecast.truth[i]; }) ==
          doctest::Approx(1).epsilon(0.2).scale(0));
    CHECK(forecast.coverage() > 0.85);
    CHECK(std::ranges::min(forecast.prediction.values.lower.values<double>()) >= 0);
    CHECK(std::ranges::max(forecast.prediction.values.upper.values<double>()) <= kind.most);
  }
}

TEST_CASE("quantiles hold their shares and never cross, also after saving") {
  const test::Scratch folder;
  const Model model = train(generate(80, 12, 1, fuel));
  CHECK(model.likelihood() == "continuous");
  const Rows rows = generate(300, 12, 2, fuel);
  const PredictOptions options{.level = 0.5, .quantiles = {0.9, 0.1, 0.25, 0.5, 0.75}};
  const Forecast forecast(model, rows, 8, options);
  const Tensor* before = nullptr;
  for (const auto& entry : forecast.prediction.quantiles) {
    const Tensor& values = entry.second;
    CHECK(std::abs(forecast.mean_of([&](std::size_t i) { return forecast.truth[i] <= values[i]; }) -
                   entry.first) < 0.06);
    CHECK(forecast.mean_of([&](std::size_t i) { return before != nullptr && values[i] < (*before)[i]; }) ==
          0);
    before = &values;
  }
  CHECK(forecast.prediction.values.lower == forecast.prediction.quantiles.at(0.25));
  CHECK(forecast.prediction.values.upper == forecast.prediction.quantiles.at(0.75));

  model.save(folder / "model");
  CHECK(Forecast(Model::load(folder / "model"), rows, 8, options).prediction.quantiles ==
        forecast.prediction.quantiles);
  CHECK_FAILS(Forecast(model, rows, 8, {.level = 90}), "the level is 90, but must be above 0 and below 1");
  CHECK_FAILS(Forecast(model, rows, 8, {.quantiles = {0}}), "a quantile is 0");
}

TEST_CASE("the paper's recipe has no quantiles, and says so") {
  const Rows rows = generate(4, 6, 1, fuel);
  const Model model = Model::train(table(rows), {.recipe = Recipe::paper, .iterations = 1});
  CHECK(!model.likelihood());
  CHECK_FAILS(Forecast(model, rows, 4, {.quantiles = {0.5}}), "predicts only a mean");
}

TEST_CASE("counts are less certain with no known row, far ahead, and in a task unlike any of training") {
  const auto sales = [](double size) {
    return [size](Row& row, Random& random) {
      for (int customer = 0; customer < 300; ++customer)
        row.y += random.uniform() < size * std::exp(0.3 * row.level) / 300 ? 1 : 0;
    };
  };
  const Model model = train(generate(40, 12, 1, sales(60)));
  CHECK(Forecast(model, generate(100, 1, 2, sales(60)), 0).coverage() > 0.75);

  Rows rows = generate(1, 13, 3, sales(60));
  const double next = Forecast(model, rows, 12).width();
  rows.back().t = "60";
  CHECK(Forecast(model, rows, 12).width() > 2 * next);

  const Forecast slow(model, generate(20, 44, 4, sales(0.25)), 40);
  CHECK(std::ranges::max(slow.prediction.values.mean.values<double>()) < 1);
  CHECK(slow.coverage() > 0.85);
  CHECK_CONTAINS(slow.notes, "far outside those of training");
}

TEST_CASE("neither 0 nor 1 is ever ruled out") {
  const auto outcome = [](Row& row, Random& random) { row.y = 3 * row.level + random.normal() > 0 ? 1 : 0; };
  const Forecast forecast(train(generate(40, 12, 1, outcome)), generate(40, 12, 2, outcome), 10);
  const auto [least, most] = std::ranges::minmax(forecast.prediction.values.mean.values<double>());
  CHECK(least > 0.01);
  CHECK(most < 0.99);
}

TEST_CASE("an update recalibrates the intervals") {
  // The next rows of the newer tasks are far less like their known ones.
  const auto restless = [](Row& row, Random& random) {
    fuel(row, random);
    row.y += row.step >= 4 ? 6 * random.normal() : 0;
  };
  const Model old = train(generate(40, 10, 1, fuel));
  const Model updated = old.updated(table(generate(80, 10, 2, restless)), {.iterations = 20});
  const Rows rows = generate(100, 10, 3, restless);
  CHECK(Forecast(updated, rows, 4).coverage() > Forecast(old, rows, 4).coverage() + 0.1);
}

}  // namespace
}  // namespace tanml::meta::panel
