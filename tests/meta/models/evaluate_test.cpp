#include <cmath>

#include "fixtures.hpp"
#include "support/messages.hpp"

namespace tanml::meta {
namespace {

using doctest::Approx;

/// Its training targets have mean 5.
Model small_model(bool ordered) {
  return Model::train(table_of("a,1,2\na,2,4\nb,1,6\nb,2,8\n", ordered),
                      {.algorithm = AlgorithmKind::maml, .iterations = 2});
}

TEST_CASE("evaluation adapts on the earliest half and scores the rest beside the baselines") {
  const Model model = small_model(/*ordered=*/true);
  // In time order, p has 1 3 | 4 6 0, and q has 10 | 12.
  const Evaluation evaluation =
      model.evaluate(table_of("p,5,0\nq,2,12\np,2,3\np,3,4\np,1,1\nq,1,10\np,4,6\n", true)).front();
  const Scores& scores = evaluation.overall;
  CHECK(scores.support_rows == 3);
  CHECK(scores.query_rows == 4);

  const Tensor mean = predicted(model, table_of("p,1,1\np,2,3\np,3,\np,4,\np,5,\nq,1,10\nq,2,\n", true));
  const double squares =
      std::pow(mean[0] - 4, 2) + std::pow(mean[1] - 6, 2) + std::pow(mean[2], 2) + std::pow(mean[3] - 12, 2);
  CHECK(scores.model.rmse == Approx(std::sqrt(squares / 4)));
  CHECK(scores.model.nmse.value() == Approx(squares / (16 + 36 + 0 + 144)));

  REQUIRE(scores.baselines.size() == 6);
  CHECK(scores.baselines[0].name == "own-mean");
  CHECK(scores.baselines[0].score.mae == Approx((2 + 4 + 2 + 2) / 4.0));
  CHECK(scores.baselines[0].ratio.value() == Approx(squares / (4 + 16 + 4 + 4)));
  CHECK(scores.baselines[1].name == "last-value");
  CHECK(scores.baselines[1].score.rmse == Approx(std::sqrt((1 + 9 + 9 + 4) / 4.0)));
  CHECK(scores.baselines[2].name == "training-mean");
  CHECK(scores.baselines[2].score.mae == Approx((1 + 1 + 5 + 7) / 4.0));
  CHECK(scores.baselines[3].name == "mixed-model");
  CHECK(scores.baselines[4].name == "mixed-slopes");
  CHECK(scores.baselines[5].name == "exponential-smoothing");

  REQUIRE(evaluation.tasks.size() == 2);
  CHECK(evaluation.tasks[1].name == "q");
  CHECK(evaluation.tasks[1].scores.model.mae == Approx(std::abs(mean[3] - 12)));
}

TEST_CASE("without an order the seed draws the halves and there is no last value") {
  const Model model = small_model(/*ordered=*/false);
  const Table table = table_of(parallel_lines("p", 5));
  const auto rmse = [&](std::uint64_t seed) {
    return model.evaluate(table, seed).front().overall.model.rmse;
  };
  CHECK(rmse(1) == rmse(1));
  CHECK(rmse(1) != rmse(2));
  CHECK_FAILS(baseline(model.evaluate(table).front().overall, "last-value"), "no baseline");
}

TEST_CASE("a score that would divide by zero is absent") {
  const Scores scores = small_model(false).evaluate(table_of("p,1,0\np,2,0\n")).front().overall;
  CHECK_FALSE(scores.model.nmse);
  CHECK_FALSE(scores.baselines.front().ratio);
}

TEST_CASE("evaluation warns of tasks that the model was trained on") {
  std::vector<std::string> notes;
  const Evaluation evaluation =
      small_model(false).evaluate(table_of("p,1,1\np,2,2\nb,1,1\nb,2,2\n"), 0, noting(notes)).front();
  CHECK_FALSE(evaluation.tasks.at(0).seen_in_training);
  CHECK(evaluation.tasks.at(1).seen_in_training);
  REQUIRE(notes.size() == 1);
  CHECK_CONTAINS(notes[0], "has seen 1 of 2 tasks in training, such as \"b\"");
}

}  // namespace
}  // namespace tanml::meta
