// Weights, large categories, and features that are constant in a task.
#include "panel.hpp"

namespace tanml::meta::panel {
namespace {

Columns unordered() { return {.task = "id", .targets = {"y"}, .features = {"x"}}; }

TEST_CASE("a feature that is constant in a task predicts it before any row is known") {
  const auto by_size = [](Row& row, Random& random) {
    row.x = fmt::to_string(row.level);
    row.y = 30 + 10 * row.level + random.normal();
  };
  CHECK(Forecast(train(generate(60, 5, 1, by_size), unordered()), generate(30, 5, 2, by_size), 0).rmse() <
        2.5);
}

TEST_CASE("a crossed factor with thousands of levels has its effects") {
  // Most items are rated once or never, and a few by many. Their effects have a deviation of 3.
  const auto ratings = [](Row& row, Random& random) {
    const std::size_t item = random.below(row.step % 2 == 0 ? 100 : 100'000);
    row.x = fmt::format("item{}", item);
    row.y = row.level + (item < 100 ? 3 * Random(item).normal() : 0) + 0.5 * random.normal();
  };
  const Model model = train(generate(150, 16, 1, ratings), unordered());
  CHECK(model.categories("x").size() > 1000);
  // Without them, it would be 2.2.
  CHECK(Forecast(model, generate(40, 16, 2, ratings), 10).rmse() < 1.4);
}

TEST_CASE("a row counts by its weight, and not at all at 0") {
  // Each row is the mean of x measurements.
  const auto means = [](Row& row, Random& random) {
    const int count = row.step % 3 == 0 ? 100 : 1;
    row.x = fmt::to_string(count);
    row.y = 20 + 5 * row.level + 4 * random.normal() / std::sqrt(count);
  };
  Columns columns = unordered();
  columns.weight = "x";
  const Model model = train(generate(80, 7, 1, means), columns);
  Rows rows = generate(60, 7, 2, means);
  // The plain mean of six rows would be off by 1.4.
  const Forecast forecast(model, rows, 6);
  CHECK(forecast.rmse() < 0.9);

  rows.push_back({.task = 0, .step = 0, .t = "0", .x = "0", .y = 25});
  CHECK(Forecast(model, rows, 6).prediction.values.mean == forecast.prediction.values.mean);
  rows.back().x = "-1";
  CHECK_FAILS(Forecast(model, rows, 6), "in.csv:422: the weight in column \"x\" is -1");
  CHECK_FAILS(Model::train(table(rows, columns), {.recipe = Recipe::paper}), "only the default recipe");
}

TEST_CASE("a weight that gives the target away is refused") {
  Columns columns = unordered();
  columns.weight = "x";
  const Rows rows = generate(10, 5, 1, [](Row& row, Random& random) {
    row.y = random.uniform() < 0.3 ? 1 : 0;
    row.x = row.y > 0 ? "3" : "1";
  });
  CHECK_FAILS(train(rows, columns), "follows from the target");
  // A long table is judged by a sample, which must not miss its one long task.
  Rows lopsided(rows.begin(), rows.begin() + 10);
  while (lopsided.size() < 210'000) lopsided.push_back(rows[5 + lopsided.size() % 5]);
  for (std::size_t i = 0; i < lopsided.size(); ++i) {
    lopsided[i].y = i % 7 < 3 ? 1 : 0;
    lopsided[i].x = lopsided[i].y > 0 ? "3" : "1";
  }
  CHECK_FAILS(train(lopsided, columns), "follows from the target");
}

}  // namespace
}  // namespace tanml::meta::panel
