#include <doctest/doctest.h>

#include <algorithm>

#include "../ensemble/panel.hpp"
#include "tanml/meta/forecast.hpp"

namespace tanml::meta::panel {
namespace {

const Settings brief{.iterations = 30};

/// A season of 4, and noise whose deviation is 2.
void quarters(Row& row, Random& random) {
  row.x = fmt::to_string(random.below(2));
  row.y = 100 + 10 * row.level + (row.step % 4 == 0 ? 12 : 0) + (row.x == "1" ? 5 : 0) + 2 * random.normal();
}

Rows before(Rows rows, int step) {
  std::erase_if(rows, [=](const Row& row) { return row.step >= step; });
  return rows;
}

TEST_CASE("a back-test's scores are those of training and predicting by hand") {
  constexpr int steps = 20;
  constexpr int horizon = 3;
  const Rows rows = generate(12, steps, 1, quarters);
  const Settings settings{.iterations = 30, .period = 4};
  const Evaluation result =
      backtest(table(rows), {.horizon = horizon, .origins = 2, .quantiles = {0.2, 0.7}}, settings)[0];

  std::map<std::string, double> means;
  for (const int origin : {steps - 2 * horizon, steps - horizon}) {
    const Forecast own(Model::train(table(before(rows, origin)), settings), before(rows, origin + horizon),
                       origin, {.quantiles = {0.2, 0.7}});
    const auto error = [&](std::size_t i) { return own.prediction.values.mean[i] - own.truth[i]; };
    const auto loss = [&](std::size_t i, double level) {
      const double excess = own.truth[i] - own.prediction.quantiles.at(level)[i];
      return std::max(level * excess, (level - 1) * excess);
    };
    const auto y = [&](std::size_t i, int step) { return rows[i / horizon * steps + step].y; };
    const auto usual_change = [&](std::size_t i) {
      double total = 0;
      for (int step = 4; step < origin; ++step) total += std::abs(y(i, step) - y(i, step - 4));
      return total / (origin - 4);
    };
    means["squared"] += own.rmse() * own.rmse() / 2;
    means["coverage"] += own.coverage() / 2;
    means["bias"] += own.mean_of(error) / 2;
    means["mase"] += own.mean_of([&](std::size_t i) { return std::abs(error(i)) / usual_change(i); }) / 2;
    means["pinball"] += own.mean_of([&](std::size_t i) { return loss(i, 0.2) + loss(i, 0.7); }) / 4;
    means["third"] +=
        own.mean_of([&](std::size_t i) { return i % horizon == 2 ? horizon * error(i) * error(i) : 0; }) / 2;
    means["season"] += own.mean_of([&](std::size_t i) {
      return std::abs(own.truth[i] - y(i, origin + static_cast<int>(i % horizon) - 4));
    }) / 2;
  }
  const auto exactly = [](double value) { return doctest::Approx(value).epsilon(1e-9); };
  const Score& score = result.overall.model;
  CHECK(score.rmse == exactly(std::sqrt(means["squared"])));
  CHECK(score.coverage.value() == exactly(means["coverage"]));
  CHECK(score.bias.value() == exactly(means["bias"]));
  CHECK(score.mase.value() == exactly(means["mase"]));
  CHECK(score.pinball.value() == exactly(means["pinball"]));
  CHECK(result.by_horizon.at(2).scores.model.rmse == exactly(std::sqrt(means["third"])));
  CHECK(baseline(result.overall, "last-season").score.mae == exactly(means["season"]));
}

TEST_CASE("no row after an origin changes what is predicted there") {
  Rows rows = generate(8, 16, 2, quarters);
  const BacktestOptions options{.horizon = 2, .origins = 2, .unknown = {"x"}};
  const Evaluation plain = backtest(table(rows), options, brief)[0];
  for (Row& row : rows) {
    if (row.step < 12) continue;
    row.y = -1000 * row.y;
    row.x = "7";
  }
  const Evaluation changed = backtest(table(rows), options, brief)[0];
  for (std::size_t task = 0; task < plain.tasks.size(); ++task) {
    for (const auto field : {&Trace::mean, &Trace::lower, &Trace::upper}) {
      for (const std::size_t step : {12, 13})
        CHECK((plain.tasks[task].trace.*field)[step] == (changed.tasks[task].trace.*field)[step]);
    }
    CHECK(plain.tasks[task].trace.mean[14] != changed.tasks[task].trace.mean[14]);
  }
}

TEST_CASE("tasks that run longer do not tell of the future of one that ends early") {
  Rows rows = generate(8, 16, 2, quarters);
  rows.erase(rows.begin() + 14, rows.begin() + 16);
  const BacktestOptions options{.horizon = 3, .origins = 1};
  const Trace plain = backtest(table(rows), options, brief)[0].tasks[0].trace;
  REQUIRE(plain.starts == std::vector<std::size_t>{13});
  for (Row& row : rows) row.y += row.step >= 13 ? 50 : 0;
  CHECK(backtest(table(rows), options, brief)[0].tasks[0].trace.mean[13] == plain.mean[13]);
}

TEST_CASE("a class that first appears after an origin is not scored there") {
  std::stringstream csv;
  csv << "id,t,y\n";
  for (int i = 0; i < 60; ++i)
    csv << i / 10 << ',' << i % 10 << ',' << (i == 59 ? 'c' : "ab"[i % 3 / 2]) << '\n';
  std::string notes;
  const Table classes =
      Table::read(csv, "classes.csv",
                  {.task = "id", .targets = {"y"}, .order = "t", .kinds = {{"y", ColumnKind::category}}});
  const auto results = backtest(classes, {.horizon = 2, .origins = 1}, brief,
                                {.note = [&](const std::string& note) { notes += note; }});
  CHECK(results[0].overall.query_rows == 11);
  CHECK_CONTAINS(notes, "does not score 1 row whose class first appears after it");
}

TEST_CASE("a forecast's quantiles hold to within 3 points and never cross") {
  const Rows rows = generate(400, 24, 3, quarters);
  const std::vector levels{0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95};
  const Forecast own(Model::train(table(before(rows, 20))), rows, 20, {.quantiles = levels});
  const auto& quantiles = own.prediction.quantiles;
  for (std::size_t k = 0; k < levels.size(); ++k) {
    const Tensor& values = quantiles.at(levels[k]);
    CAPTURE(levels[k]);
    // The true distribution gives the share below each, with no sampling error.
    const auto share_below = [&](std::size_t i) {
      const Row& row = rows[i / 4 * 24 + 20 + i % 4];
      const double mean = 100 + 10 * row.level + (i % 4 == 0 ? 12 : 0) + (row.x == "1" ? 5 : 0);
      return std::erfc((mean - values[i]) / (2 * std::sqrt(2))) / 2;
    };
    CHECK(std::abs(own.mean_of(share_below) - levels[k]) < 0.03);
    if (k > 0)
      CHECK(own.mean_of([&](std::size_t i) { return values[i] < quantiles.at(levels[k - 1])[i]; }) == 0);
  }
}

TEST_CASE("a forecast is that of a model of the whole table and hides what it had to assume") {
  const Table whole = table(generate(8, 16, 4, quarters));
  const JudgedForecast judged = forecast(whole, {.horizon = 2, .origins = 1}, brief);
  CHECK(std::ranges::equal(
      judged.predictions[0].values.mean.values<double>(),
      Model::train(whole, brief).predict(whole.continued(2))[0].values.mean.values<double>()));
  CHECK(judged.backtests.at(0).overall.model.rmse ==
        backtest(whole, {.horizon = 2, .origins = 1, .unknown = {"x"}}, brief)[0].overall.model.rmse);
}

TEST_CASE("a back-test that cannot be done is refused and a forecast does without it") {
  const Table whole = table(generate(4, 5, 5, quarters));
  CHECK_FAILS(backtest(whole, {.horizon = 4}), "needs a task with values at 6 times or more");
  CHECK_FAILS(backtest(whole, {.horizon = 1, .origins = 4}), "fewer --origins");
  CHECK_FAILS(backtest(whole, {.horizon = 1, .origins = 101}), "the limit is 100");
  CHECK_FAILS(backtest(whole, {.horizon = 1, .quantiles = {1}}), "above 0 and below 1");
  CHECK_FAILS(backtest(whole, {.horizon = 1, .unknown = {"z"}}), "it is no feature");
  std::string notes;
  CHECK(forecast(whole, {.horizon = 4}, brief, {.note = [&](const std::string& note) { notes += note; }})
            .backtests.empty());
  CHECK_CONTAINS(notes, "the forecast is not judged");
}

TEST_CASE("each count of known rows is scored on the same rows") {
  const Rows rows = generate(30, 8, 6, quarters);
  const Evaluation result =
      Model::train(table(rows), brief).evaluate(table(rows), 0, {}, {.known = {5, 0, 2}})[0];
  REQUIRE(result.by_known.size() == 3);
  for (const auto& [known, scores] : result.by_known) {
    CHECK(scores.query_rows == 30 * 3);
    CHECK(scores.support_rows == 30 * known);
  }
  double total = 0;
  for (const Row& row : rows) total += row.step >= 5 ? std::abs(row.y - rows[8 * row.task + 1].y) : 0;
  CHECK(baseline(result.by_known[1].scores, "last-value").score.mae == doctest::Approx(total / 90));
}

TEST_CASE("the stronger baselines come near the noise where their model is true") {
  SUBCASE("random slopes") {
    const Rows rows = generate(100, 16, 7, [](Row& row, Random& random) {
      row.y = 5 * (row.task % 7) + row.level * row.step + random.normal();
    });
    const Scores scores = Model::train(table(rows), brief).evaluate(table(rows))[0].overall;
    // Least squares on 8 times has an error of 1.67 at the next 8.
    CHECK(baseline(scores, "mixed-slopes").score.rmse < 1.8);
    CHECK(baseline(scores, "mixed-slopes").score.coverage.value() == doctest::Approx(0.9).epsilon(0.03));
  }
  SUBCASE("a season and a trend") {
    const Rows rows = generate(20, 80, 8, [](Row& row, Random& random) {
      row.y = 100 + row.step + (row.step % 4 == 0 ? 12 : 0) + random.normal();
    });
    const Scores scores =
        backtest(table(rows), {.horizon = 4, .origins = 1}, {.iterations = 5, .period = 4})[0].overall;
    CHECK(baseline(scores, "exponential-smoothing").score.rmse < 1.6);
  }
  SUBCASE("classes") {
    const auto chance = [](const Row& row) {
      return 1 / (1 + std::exp(-1.5 * row.level - 2 * std::stod(row.x)));
    };
    const Rows rows = generate(150, 40, 9, [&](Row& row, Random& random) {
      row.x = fmt::to_string(random.normal());
      row.y = random.uniform() < chance(row) ? 1 : 0;
    });
    Columns columns = in_time();
    columns.kinds["y"] = ColumnKind::category;
    const Scores scores =
        Model::train(table(rows, columns), {.iterations = 5}).evaluate(table(rows, columns))[0].overall;
    double least = 0;
    for (const Row& row : rows)
      least -= row.step >= 20 ? std::log(row.y > 0 ? chance(row) : 1 - chance(row)) / 3000 : 0;
    CHECK(baseline(scores, "mixed-logistic").score.log_loss.value() < least + 0.04);
    CHECK(baseline(scores, "mixed-logistic").score.auc.value() > 0.85);
    CHECK(baseline(scores, "training-mean").score.auc.value() == 0.5);
  }
}

}  // namespace
}  // namespace tanml::meta::panel
