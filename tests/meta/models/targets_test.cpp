// Several targets, and classes.
#include <cmath>

#include "fixtures.hpp"
#include "meta/table/visits.hpp"
#include "support/messages.hpp"

namespace tanml::meta {
namespace {

TEST_CASE("each of several targets is predicted as it would be alone") {
  const std::string training = "id,x,y,z\na,1,2,9\na,2,4,\na,3,,7\nb,1,6,1\nb,2,8,3\n";
  const std::string open = "id,x,y,z\np,1,1,5\np,2,,6\np,3,,\n";
  const auto predict = [&](const Names& targets) {
    const Model model =
        Model::train(read_visits(training, {.targets = targets, .features = {"x"}}), {.iterations = 5});
    return model.predict(read_visits(open, model.columns()));
  };
  const std::vector<TargetPrediction> both = predict({"y", "z"});
  REQUIRE(both.size() == 2);
  CHECK(both[0].values.mean == predict({"y"})[0].values.mean);
  CHECK(both[1].target == "z");
  CHECK(std::isnan(both[1].values.mean[0]));
  CHECK(both[1].values.mean[1] == predict({"z"})[0].values.mean.item());
}

/// In every other task the class is "high" where x is positive, and in the rest where it is negative.
Table mirrored_classes(std::uint64_t seed) {
  Random random(seed);
  std::string rows;
  for (int row = 0; row < 16 * 20; ++row) {
    const int task = row / 20;
    const double x = random.uniform(-1, 1);
    rows += fmt::format("{}-{},{},{}\n", seed, task, x, (x > 0) == (task % 2 == 0) ? "high" : "low");
  }
  return table_of(rows);
}

TEST_CASE("a text target is classified with probabilities") {
  const Model model = Model::train(mirrored_classes(1), {.recipe = Recipe::paper,
                                                         .algorithm = AlgorithmKind::maml,
                                                         .hidden = std::vector<std::size_t>{},
                                                         .inner_rate = 3,
                                                         .iterations = 200});
  CHECK(model.evaluate(mirrored_classes(2)).front().overall.model.accuracy > 0.85);

  const TargetPrediction prediction = model.predict(table_of("p,-1,high\np,1,low\np,0.9,\n")).front();
  CHECK(prediction.classes == Names{"high", "low"});
  CHECK(prediction.values.mean[1] > 0.9);
  CHECK(prediction.values.mean[0] + prediction.values.mean[1] == doctest::Approx(1));
}

TEST_CASE("the baselines for classes are shares of them") {
  const Model model = Model::train(table_of("a,1,no\na,2,no\nb,1,no\nb,2,yes\n", true),
                                   {.recipe = Recipe::paper, .iterations = 1});
  const Scores scores =
      model.evaluate(table_of("p,1,yes\np,2,yes\np,3,no\np,4,yes\np,5,yes\np,6,yes\n", true)).front().overall;
  CHECK(baseline(scores, "own-mean").score.accuracy == 1);
  CHECK(baseline(scores, "own-mean").score.nmse.value() == doctest::Approx(2.0 / 9));
  CHECK(baseline(scores, "last-value").score.accuracy == 0);
  CHECK(baseline(scores, "training-mean").score.nmse.value() == doctest::Approx(2 * 0.75 * 0.75));
}

TEST_CASE("daily rows have the same weekday as a baseline") {
  std::string rows;
  for (int day = 1; day <= 28; ++day)
    rows += fmt::format("p,1969-12-{:02},{}\n", day, 10 * (day % 7) + (day - 1) / 7);
  const Table table = table_of(rows, true);
  const Scores scores =
      Model::train(table, {.recipe = Recipe::paper, .iterations = 1}).evaluate(table).front().overall;
  CHECK(baseline(scores, "same-weekday").score.mae == 1.5);
}

}  // namespace
}  // namespace tanml::meta
