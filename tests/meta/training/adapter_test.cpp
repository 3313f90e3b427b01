#include "tanml/meta/adapter.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "support/messages.hpp"
#include "support/tasks.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/meta/trainer.hpp"

using namespace tanml;
using namespace tanml::meta;
using test::sine_tasks;

namespace {

Adapter untrained_adapter(const AlgorithmPtr& algorithm) {
  const Learner learner = test::small_learner(algorithm);
  return {learner, Trainer(learner, sine_tasks(6, 4, 4), {}, {}).parameters()};
}

}  // namespace

TEST_CASE("a point gets the same prediction alone as with others, however many") {
  const Task task = sine_tasks(1, 5, 5, 1)[0];
  const Tensor x = Random(1).normal_tensor({1300, 1});
  for (const AlgorithmPtr& algorithm : test::all_algorithms()) {
    Adapter adapter = untrained_adapter(algorithm);
    const Tensor together = adapter.predict(task.support, x).mean;
    for (const std::size_t row : {0, 511, 512, 1299}) {
      CHECK(adapter.predict(task.support, Tensor({1, 1}, {x[row]})).mean.item() ==
            doctest::Approx(together[row]).epsilon(1e-6));
    }
  }
}

TEST_CASE("a task gets the same prediction alone as with others") {
  std::vector<Task> tasks = sine_tasks(300, 3, 4, 1);
  for (const Task& task : sine_tasks(20, 0, 20, 2)) tasks.push_back(task);
  Adapter adapter = untrained_adapter(make_tanml());
  const std::vector<Prediction> together = adapter.predict(tasks);
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    const Tensor alone = adapter.predict(tasks[task].support, tasks[task].query.x).mean;
    CHECK(autodiff::relative_error(together[task].mean, alone, 1) < 1e-5);
  }
}

TEST_CASE("tasks that are joined into one are each predicted from their own support") {
  // From 0, a step of 1/4 on the squared error of one point at x = 0 moves the level to half its target.
  const Learner learner{make_mlp({.widths = {1, 1}}), make_maml({.alpha = 0.25})};
  Adapter adapter(learner, {{"theta0.0", Tensor({2}, {0, 0})}});
  const Task joined{{Tensor({2, 1}, {0, 0}), Tensor({2, 1}, {4, 10})}, {.x = Tensor({4, 1}, {1, 2, 3, 4})}};
  const std::vector<TaskSize> sizes{{1, 2}, {0, 1}, {1, 1}};
  CHECK(adapter.predict_joined(joined, sizes).mean == Tensor({4, 1}, {2, 2, 0, 5}));
  CHECK_FAILS(adapter.predict_joined(joined, std::span(sizes).first(2)),
              "the sizes add up to 1 support and 3 query points, but there are 2 and 4");
}

TEST_CASE("with no support points MAML predicts from its starting point") {
  const Learner learner{make_mlp({.widths = {1, 1}}), make_maml()};
  Adapter adapter(learner, {{"theta0.0", Tensor({2}, {2, 1})}});
  CHECK(adapter.predict({}, Tensor({2, 1}, {3, 4})).mean == Tensor({2, 1}, {7, 9}));
}

TEST_CASE("an adapter refuses parameters and points that do not suit its learner") {
  const Learner learner{make_mlp({.widths = {1, 1}}), make_meta_sgd()};
  CHECK_FAILS(Adapter(learner, {{"theta0.0", Tensor({2}, {2, 1})}}), "parameter \"alpha.0\" is missing");
  CHECK_FAILS(untrained_adapter(make_maml()).predict({}, Tensor({2}, {3, 4})),
              "x has shape (2), but the predictor needs (n, 1)");
}

TEST_CASE("many tasks of unequal sizes adapt at once as each does alone") {
  const std::vector<Task> tasks = sine_tasks(40, 0, 9, 3);
  Adapter adapter = untrained_adapter(make_tanml());
  const std::vector<Tensor> layers = adapter.adapt_all(tasks);
  const std::vector<Tensor> descriptors = adapter.describe_all(tasks);
  REQUIRE(layers.size() == 3);
  CHECK(layers[2].shape() == autodiff::Shape{40, 9});
  for (const std::size_t task : {0, 17, 39}) {
    CHECK(layers[2](task, 8) == doctest::Approx(adapter.adapt(tasks[task].support)[2][8]));
    CHECK(descriptors[2](task, 8) == doctest::Approx(adapter.describe(tasks[task].support)[2][8]));
  }
}

TEST_CASE("an adapter's similarity is what TANML weighs the training tasks by") {
  const std::vector<Task> training = sine_tasks(6, 4, 4);
  const std::vector<Task> tasks = sine_tasks(3, 2, 5, 1);
  for (const bool normalised : {false, true}) {
    const Learner learner{make_mlp({.widths = {1, 1}}), normalised ? make_normalised_tanml() : make_tanml()};
    Parameters parameters = Trainer(learner, training, {}, {}).parameters();
    parameters["psi.0"] = Random(1).normal_tensor({6, 2});
    Adapter adapter(learner, parameters);
    const Tensor similarity = adapter.similarity(tasks).at(0);
    CHECK(autodiff::relative_error(adapter.similarity(tasks, training).at(0), similarity) < 1e-5);
    CHECK(adapter.similarity(tasks, tasks).at(0)(2, 2) == doctest::Approx(1));

    double total = 0;
    double theta = 0;
    for (std::size_t j = 0; j < training.size(); ++j) {
      const double k = similarity(1, j);
      const double weight =
          normalised ? std::exp(k * std::exp(parameters.at("kernel.sharpness.0").item())) : k;
      total += weight;
      theta += weight * parameters.at("psi.0")(j, 0);
    }
    if (normalised) theta = parameters.at("theta0.0")[0] + theta / total;
    CHECK(adapter.adapt(tasks[1].support)[0][0] == doctest::Approx(theta).epsilon(1e-4));
  }
  CHECK_FAILS(untrained_adapter(make_maml()).similarity(tasks), "does not compare tasks");
  CHECK_FAILS(untrained_adapter(make_maml()).similarity(tasks, tasks), "does not compare tasks");
}

TEST_CASE("an adapter may take more steps than training did") {
  const Points support{Tensor({1, 1}, {1}), Tensor({1}, {8})};
  const PredictorPtr line = make_mlp({.widths = {1, 1}, .bias = false});
  const Parameters trained{{"theta0.0", Tensor({1}, {0})}, {"alpha.0", Tensor({1}, {0.25})}};
  // Each step halves what is left.
  CHECK(Adapter({line, make_meta_sgd()}, trained).adapt(support)[0].item() == 4);
  CHECK(Adapter({line, make_multi_step_meta_sgd(3)}, trained).adapt(support)[0].item() == 7);
}
