// Effects, outlier scores and fitted values.
#include <doctest/doctest.h>

#include <algorithm>

#include "../ensemble/panel.hpp"

namespace tanml::meta::panel {
namespace {

const Effect& effect_labelled(const Explanation& explanation, const std::string& label) {
  const auto found = std::ranges::find(explanation.effects, label, &Effect::label);
  REQUIRE_MESSAGE(found != explanation.effects.end(), label);
  return *found;
}

double slope_of(const Effect& effect) {
  return (effect.means[0].back() - effect.means[0].front()) / (effect.x.back() - effect.x.front());
}

TEST_CASE("effects have the slopes and the sizes that made the data") {
  const Rows rows = generate(60, 24, 1, fuel);
  const Explanation explanation = train(rows).explain(table(rows), 1, {}, {.effects = true})[0];
  const Effect& temperature = explanation.effects.at(0);
  CHECK(temperature.feature == "x");
  CHECK_FALSE(temperature.without_rows);
  CHECK(slope_of(temperature) == doctest::Approx(-4).epsilon(0.1));
  // 4 times the deviation of a uniform number on [5, 15].
  CHECK(temperature.importance == doctest::Approx(40 / std::sqrt(12)).epsilon(0.1));
  CHECK(std::abs(slope_of(effect_labelled(explanation, "t")) - 0.3) < 0.15);
}

TEST_CASE("effects show a constant category and a weekday") {
  const Rows rows = generate(60, 28, 2, [](Row& row, Random& random) {
    // 1 January 2024 was a Monday.
    row.t = fmt::format("2024-01-{:02}", row.step + 1);
    row.x = row.task % 2 == 0 ? "north" : "south";
    row.y = 50 + row.level + (row.task % 2 == 0 ? 20 : 0) + (row.step % 7 == 5 ? 10 : 0) + random.normal();
  });
  const Explanation explanation = train(rows).explain(table(rows), 1, {}, {.effects = true})[0];
  const Effect& region = effect_labelled(explanation, "x");
  CHECK(region.without_rows);
  CHECK(region.values == std::vector<std::string>{"north", "south"});
  CHECK(region.means[0][0] - region.means[0][1] == doctest::Approx(20).epsilon(0.15));
  const Effect& week = effect_labelled(explanation, "t: season");
  CHECK(week.values.at(5) == "Sat");
  CHECK(week.means[0][5] - week.means[0][1] == doctest::Approx(10).epsilon(0.15));
  CHECK(effect_labelled(explanation, "t: days from the start").importance < 1);
}

TEST_CASE("the outlier score finds an odd shape among tasks of all sizes") {
  const auto shop = [](Row& row, Random& random) {
    const double peak = std::sin(row.step / 6.0) * (row.task == 1002 ? -1 : 1);
    row.y = 10 * std::pow(100, row.task % 10 / 9.0) * std::exp(0.4 * peak + 0.05 * random.normal());
  };
  const Rows rows = generate(100, 20, 4, [&](Row& row, Random& random) {
    row.task += 1000;
    shop(row, random);
  });
  const Explanation explanation = train(generate(100, 20, 3, shop)).explain(table(rows))[0];
  const auto highest = std::ranges::max_element(explanation.tasks, {}, &TaskExplanation::outlier_score);
  CHECK(highest->name == "1002");
  std::array<double, 10> by_size{};
  for (std::size_t task = 10; task < 100; ++task)
    by_size.at(task % 10) += explanation.tasks[task].outlier_score;
  CHECK(by_size[9] / by_size[0] < 1.5);
  CHECK(by_size[0] / by_size[9] < 1.5);
}

TEST_CASE("a task's curve passes through its rows and its neighbours' lie near it") {
  const Rows rows = generate(60, 12, 5, [](Row& row, Random& random) {
    row.y = 50 + 10 * row.level - 2 * row.step + 0.2 * random.normal();
  });
  const Explanation explanation = train(rows).explain(table(rows), 2, {}, {.curves = true})[0];
  CHECK(explanation.axis == "t");
  const TaskExplanation& task = explanation.tasks[0];
  REQUIRE(task.curve.x == task.points.x);
  for (std::size_t i = 0; i < task.curve.x.size(); ++i) {
    CHECK(std::abs(task.curve.y[i] - task.points.y[i]) < 1);
    CHECK(std::abs(task.nearest_curves.at(0).y[i] - task.curve.y[i]) < 1 + task.nearest[0].distance);
  }
}

TEST_CASE("a fitted value is the prediction of a row that is left out") {
  Rows rows = generate(20, 9, 6, fuel);
  const Model model = train(rows);
  const Tensor fitted = model.fitted(table(rows))[0].values.mean;
  for (const std::size_t hidden : {0, 13, 26}) {
    Rows others = rows;
    others[hidden].step = 100;
    CHECK(fitted[hidden] == doctest::Approx(Forecast(model, others, 100).prediction.values.mean[0]));
  }
}

}  // namespace
}  // namespace tanml::meta::panel
