#include <cmath>
#include <numbers>

#include "learner/heads/likelihoods/student_t.hpp"
#include "learner/heads/likelihoods/warp.hpp"
#include "support/messages.hpp"
#include "support/tasks.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/mixed_model.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::meta {
namespace {

using autodiff::Precision;
using doctest::Approx;

Tensor number(double value) { return Tensor::full({}, value); }

Learner learner_with(const BayesianHead& head, AlgorithmPtr algorithm = make_maml({.steps = 0}),
                     std::size_t outputs = 1) {
  return {
      .predictor = make_mlp({.widths = {1, 3, outputs}, .activation = Activation::gelu, .shortcut = true}),
      .algorithm = std::move(algorithm),
      .loss = head.classes ? cross_entropy : squared_error,
      .head = head};
}

/// With two outputs, which are one-hot.
std::vector<Task> sign_tasks(std::size_t count) {
  std::vector<Task> tasks = test::sine_tasks(count, 1, 5);
  for (Task& task : tasks) {
    for (Points* points : {&task.support, &task.query}) {
      std::vector<std::size_t> labels(points->size());
      for (std::size_t row = 0; row < labels.size(); ++row) labels[row] = points->y[row] > 0 ? 1 : 0;
      points->y = one_hot(labels, 2);
    }
  }
  return tasks;
}

TEST_CASE("Student's t has its tabulated density and percentiles") {
  const auto on_tape = [](double value) { return autodiff::Tape().constant(number(value)); };
  // With one degree of freedom it is Cauchy's, and in two dimensions (1 + r²/ν)^(−ν/2 − 1) / 2π.
  CHECK(evaluate(detail::student_loss(4, 1, on_tape(1))).item() == Approx(std::log(5 * std::numbers::pi)));
  CHECK(evaluate(detail::student_loss(6, 2, on_tape(6))).item() == Approx(std::log(32 * std::numbers::pi)));
  CHECK(evaluate(detail::student_95th_percentile(on_tape(2))).item() == Approx(2.920).epsilon(0.004));
  CHECK(evaluate(detail::student_95th_percentile(on_tape(10))).item() == Approx(1.81246));
}

TEST_CASE("the warp has the inverse and the slope and the mean that it claims") {
  const autodiff::Tape tape;
  ParameterVars parameters;
  for (const auto& [name, value] : detail::Warp::parameter_specs(1))
    parameters[name] = tape.constant(Tensor({1}, {-1.0}));
  const detail::Warp warp(parameters);
  const auto at = [&](double y) { return tape.constant(Tensor({1, 1}, {y})); };
  for (const double y : {-30.0, 0.0, 0.4, 7.0}) {
    CHECK(evaluate(warp.restore(warp.apply(at(y)))).item() == Approx(y));
    CHECK(evaluate(exp(warp.log_slope(at(y)))).item() ==
          Approx(evaluate(warp.apply(at(y + 1e-6)) - warp.apply(at(y - 1e-6))).item() / 2e-6));
  }
  // Gauss and Hermite's rule of three points, for a deviation of 0.1.
  const double offset = 0.1 * std::sqrt(3);
  const Var mean =
      (warp.restore(at(0.5 - offset)) + 4 * warp.restore(at(0.5)) + warp.restore(at(0.5 + offset))) / 6;
  CHECK(evaluate(warp.restore(at(0.5), 0.01)).item() == Approx(evaluate(mean).item()));
}

TEST_CASE("a mixed model is a special case of the head") {
  const Learner learner = learner_with({.prototypes = 1, .warp = false, .time_input = 0});
  const std::vector<Task> tasks = test::sine_tasks(6, 0, 9);
  Parameters parameters = Trainer(learner, tasks, {}, {}).parameters();
  for (auto& [name, value] : parameters) value = Tensor::full(value.shape(), 0);
  parameters["theta0.2"] = Tensor({2}, {0.3, -0.1});
  parameters["head.level"] = number(std::log(0.8));
  parameters["head.noise"] = number(std::log(0.5));
  parameters["head.drift_rates"] = number(std::log(2));
  for (const char* name : {"head.slopes", "head.bends", "head.task_tails", "head.row_tails"})
    parameters[name] = number(-30);
  const MixedModel mixed{.time_input = 0,
                         .coefficients = {-0.1, 0.3},
                         .level_variance = 0.64,
                         .drift_variance = 1,
                         .noise_variance = 0.25,
                         .drift_time = 0.5};

  const std::vector<Prediction> predictions = Adapter(learner, parameters).predict(tasks);
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    const Prediction expected = mixed.predict(tasks[task].support, tasks[task].query.x);
    for (std::size_t row = 0; row < expected.mean.size(); ++row) {
      CHECK(predictions[task].mean[row] == Approx(expected.mean[row]).epsilon(1e-3));
      // The head's tails are never quite normal: it has at most 200 degrees of freedom.
      CHECK(predictions[task].lower[row] == Approx(expected.lower[row]).epsilon(0.02));
      CHECK(predictions[task].upper[row] == Approx(expected.upper[row]).epsilon(0.02));
    }
  }
}

TEST_CASE("the gradient of the whole recipe agrees with finite differences") {
  for (const bool classes : {false, true}) {
    const Learner learner =
        learner_with({.classes = classes, .prototypes = 2}, with_final_step(make_normalised_tanml()), 2);
    Trainer trainer(learner, sign_tasks(4), {},
                    {.adam = {.learning_rate = 0.05},
                     .splits = Splits::random,
                     .uncertain = {"theta0", "effects"},
                     .precision = Precision::float64});
    trainer.step(3);
    const autodiff::GradientCheck check = check_gradient(trainer);
    CHECK_MESSAGE(check.verdict == autodiff::Verdict::agrees, check);
  }
}

TEST_CASE("with a head a row is predicted the same alone or with others and whatever the padding") {
  const Learner learner = learner_with({});
  const std::vector<Task> tasks = test::sine_tasks(5, 5, 5);
  const Parameters parameters = Trainer(learner, tasks, {}, {.iterations = 5}).train();
  Adapter adapter(learner, parameters, {}, Precision::float64);
  const Prediction together = adapter.predict(tasks)[2];
  const Prediction alone = adapter.predict(tasks[2].support, Tensor({1, 1}, {tasks[2].query.x[3]}));
  CHECK(alone.mean.item() == Approx(together.mean[3]).epsilon(1e-9));
  CHECK(alone.upper.item() == Approx(together.upper[3]).epsilon(1e-9));

  // Beside a longer task, the others are padded.
  const std::vector<Task> longer = test::sine_tasks(1, 9, 9);
  const auto objective = [&](const std::vector<Task>& some) {
    return Trainer(learner, some, {}, {.initial = parameters, .precision = Precision::float64}).objective();
  };
  CHECK(objective({tasks[0], longer[0]}) == Approx(objective({tasks[0]}) + objective(longer)).epsilon(1e-9));
}

TEST_CASE("impossible options of a head are refused") {
  const std::vector<Task> tasks = test::sine_tasks(1, 2, 2);
  CHECK_FAILS(Trainer(learner_with({.prototypes = 0}), tasks, {}, {}),
              "prototypes is 0, but must be from 1 to 256");
  CHECK_FAILS(Trainer(learner_with({.time_input = 1}), tasks, {}, {}),
              "time_input is 1, but the inputs are 0 to 0");
}

}  // namespace
}  // namespace tanml::meta
