#include "tanml/meta/trainer.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "support/messages.hpp"
#include "support/tasks.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/adapter.hpp"
#include "training/tasks/size_groups.hpp"
#include "training/tasks/task_set.hpp"

using namespace tanml;
using namespace tanml::meta;
using autodiff::Precision;
using test::sine_tasks;
using test::small_learner;

namespace {

/// The sum over tasks of the mean squared error of their query points.
double query_loss(const Learner& learner, const Parameters& parameters, const std::vector<Task>& tasks) {
  const auto predictions = Adapter(learner, parameters, {}, Precision::float64).predict(tasks);
  double total = 0;
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    const Tensor& y = tasks[task].query.y;
    for (std::size_t i = 0; i < y.size(); ++i)
      total += std::pow(predictions[task].mean[i] - y[i], 2) / static_cast<double>(y.size());
  }
  return total;
}

}  // namespace

TEST_CASE("every algorithm lowers its objective") {
  for (const AlgorithmPtr& algorithm : test::all_algorithms()) {
    Trainer trainer(small_learner(algorithm), sine_tasks(20, 5, 5), {}, {.iterations = 200});
    const double before = trainer.objective();
    trainer.train();
    CHECK(trainer.objective() < 0.95 * before);
  }
}

TEST_CASE("one seed gives the same bits at 1 and 2 threads, and another seed does not") {
  const std::vector<Task> tasks = sine_tasks(150, 3, 12);
  for (const AlgorithmPtr& algorithm : test::all_algorithms()) {
    const auto train = [&](std::size_t threads, std::uint64_t seed) {
      return Trainer(small_learner(algorithm), tasks, {},
                     {.iterations = 10, .seed = seed, .device = autodiff::cpu_device({.threads = threads})})
          .train();
    };
    const Parameters alone = train(1, 5);
    CHECK(alone == train(2, 5));
    CHECK(alone != train(1, 6));
  }
}

TEST_CASE("tasks of unequal size are grouped, and count as each does alone") {
  const std::vector<Task> tasks = sine_tasks(70, 1, 20);
  const auto groups = detail::group_by_size(detail::slots_for(tasks));
  CHECK(groups.size() == 5);
  for (const AlgorithmPtr& algorithm : {make_maml(), make_tanml({.mu = 0})}) {
    const Learner learner = small_learner(algorithm);
    Trainer trainer(learner, tasks, {}, {.precision = Precision::float64});
    CHECK(trainer.objective() ==
          doctest::Approx(query_loss(learner, trainer.parameters(), tasks)).epsilon(1e-12));
  }
}

TEST_CASE("with grouped tasks, a row of Psi still belongs to the task of that position") {
  // Tasks whose K is the identity: the penalty is then the sum of squares, however they are grouped.
  const std::vector<Task> tasks = sine_tasks(40, 1, 20);
  const auto trainer = [&](Regularizer regularizer) {
    const auto algorithm = make_tanml(
        {.kernel = kernels::gaussian_kernel(1e-12), .regularizer = regularizer, .per_layer = false});
    return Trainer(small_learner(algorithm), tasks, {}, {.precision = Precision::float64});
  };
  CHECK(trainer(Regularizer::rkhs).objective() ==
        doctest::Approx(trainer(Regularizer::l2).objective()).epsilon(1e-12));
}

TEST_CASE("training returns the parameters that did best on the validation tasks") {
  const Learner learner = small_learner(make_tanml({.mu = 0}));
  const std::vector<Task> validation = sine_tasks(10, 3, 3, 1);
  Trainer trainer(learner, sine_tasks(4, 3, 3), validation,
                  {.iterations = 400,
                   .adam = {.learning_rate = 0.1},
                   .validation_interval = 20,
                   .precision = Precision::float64});
  std::vector<double> losses;
  const Parameters best = trainer.train([&](const Progress& progress) {
    losses.push_back(progress.validation_loss.value());
    return true;
  });
  REQUIRE(losses.size() == 20);
  const double least = *std::min_element(losses.begin(), losses.end());
  CHECK(least < losses.back());
  CHECK(query_loss(learner, best, validation) / 10 == doctest::Approx(least).epsilon(1e-10));
}

TEST_CASE("a run that is stopped and restored gives the bits of an uninterrupted one") {
  const auto make = [] {
    return Trainer(small_learner(make_tanml()), sine_tasks(8, 3, 5), sine_tasks(4, 3, 5, 1),
                   {.iterations = 300, .adam = {.learning_rate = 0.02}});
  };
  Trainer whole = make();
  const Parameters expected = whole.train();
  Trainer first = make();
  first.train([](const Progress& progress) { return progress.iteration < 150; });
  Trainer second = make();
  second.restore(first.checkpoint());
  CHECK(second.train() == expected);
  CHECK(second.checkpoint() == whole.checkpoint());
  CHECK_FAILS(second.restore(expected), "is missing");
}

TEST_CASE("a rate of 0 holds a group still, and a frozen layer is learned but not adapted") {
  const Learner learner{make_mlp({.widths = {1, 4, 1}, .frozen_layers = {0}}), make_meta_sgd()};
  const std::vector<Task> tasks = sine_tasks(5, 4, 4);
  Trainer trainer(learner, tasks, {}, {.iterations = 5, .adam = {.group_rates = {{"alpha", 0}}}});
  const Parameters before = trainer.parameters();
  const Parameters after = trainer.train();
  CHECK(after.at("alpha.0") == before.at("alpha.0"));
  CHECK(after.at("theta0.0") != before.at("theta0.0"));
  const std::vector<Tensor> layers = Adapter(learner, after).adapt(tasks[0].support);
  CHECK(layers[0] == after.at("theta0.0"));
  CHECK(layers[1] != after.at("theta0.1"));
}

TEST_CASE("labels that follow the order of the rows teach nothing") {
  Random random(1);
  const auto noise_tasks = [&](std::size_t count) {
    const Tensor labels = one_hot(std::vector<std::size_t>{0, 1, 2, 3}, 4);
    std::vector<Task> tasks(count);
    for (Task& task : tasks)
      task = {{random.normal_tensor({4, 3}), labels}, {random.normal_tensor({4, 3}), labels}};
    return tasks;
  };
  const Learner learner{make_mlp({.widths = {3, 8, 4}}), make_tanml(), cross_entropy};
  Adapter adapter(
      learner,
      Trainer(learner, noise_tasks(32), {}, {.iterations = 300, .adam = {.learning_rate = 0.01}}).train());
  double correct = 0;
  for (const Prediction& prediction : adapter.predict(noise_tasks(250))) {
    for (std::size_t row = 0; row < 4; ++row) {
      const auto logits = prediction.mean.values<double>().subspan(4 * row, 4);
      correct +=
          std::max_element(logits.begin(), logits.end()) == logits.begin() + static_cast<std::ptrdiff_t>(row)
              ? 1
              : 0;
    }
  }
  CHECK(std::abs(correct / 1000 - 0.25) < 0.05);
}

TEST_CASE("a loss that is NaN from the start names the operation, and does not blame the learning rate") {
  Learner learner = small_learner(make_maml());
  learner.loss = [](const Var& predictions, const Var& targets) {
    return sqrt(-1 - sum(square(predictions - targets), 1));
  };
  CHECK_FAILS(Trainer(learner, sine_tasks(3, 4, 4), {}, {}).train(), "in its first iteration: sqrt(-");
  CHECK_FAILS(
      Trainer(small_learner(make_maml()), sine_tasks(3, 4, 4), {}, {.adam = {.learning_rate = 1e30}}).train(),
      "Try a smaller learning rate");
}

TEST_CASE("a bad task, an impossible option and a diverging run each name the cause") {
  const Learner learner = small_learner(make_maml());
  std::vector<Task> tasks = sine_tasks(3, 4, 4);
  CHECK_FAILS(Trainer(learner, {}, {}, {}), "no training tasks");
  CHECK_FAILS(Trainer(learner, tasks, {}, {.adam = {.learning_rate = -1}}),
              "learning_rate is -1, but must be");
  CHECK_FAILS(Trainer(learner, tasks, {}, {.adam = {.group_rates = {{"psi", 1}}}}),
              "\"psi\", but the groups of parameters are: theta0");
  CHECK_FAILS(Trainer(learner, tasks, {}, {.initial = {{"theta0.0", Tensor({1}, {0})}}}),
              "has shape (1), but the learner needs (16)");
  CHECK_FAILS(Trainer(small_learner(make_maml({.alpha = 1e6, .steps = 4})), tasks, {}, {}).train(),
              "training diverged");
  CHECK_FAILS(make_mlp({.widths = {3}}), "widths is [3]");
  tasks[2].query.y.values<double>()[1] = std::nan("");
  CHECK_FAILS(Trainer(learner, tasks, {}, {}), "the query points of training task 2: y is nan in row 1");
  tasks[1].support.x = Tensor::full({4, 2}, 0);
  CHECK_FAILS(Trainer(learner, tasks, {}, {}),
              "training task 1: x has shape (4, 2), but the predictor needs (n, 1)");
}
