#include "tanml/meta/adapter.hpp"

#include <doctest/doctest.h>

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
