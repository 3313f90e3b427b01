#include "experiments/runner/outcome.hpp"

#include <algorithm>
#include <cmath>

#include "common/stopwatch.hpp"
#include "tanml/meta/cross_validation.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::apps::experiments {
namespace {

using meta::Prediction, meta::Task, meta::Tensor;

constexpr std::size_t sample_tasks = 6;
constexpr std::size_t most_compared_tasks = 100;

/// A tie for the largest output counts as a guess among those classes.
double share_right(const Tensor& outputs, const Tensor& one_hot, std::size_t row) {
  const std::size_t classes = one_hot.shape().at(1);
  double largest = outputs[row * classes];
  for (std::size_t i = row * classes; i < (row + 1) * classes; ++i) largest = std::max(largest, outputs[i]);
  double tied = 0;
  double right = 0;
  for (std::size_t i = row * classes; i < (row + 1) * classes; ++i) {
    if (outputs[i] < largest) continue;
    tied += std::isfinite(outputs[i]) ? 1 : std::nan("");
    right += one_hot[i];
  }
  return right / tied;
}

double score(Metric metric, std::span<const Task> tasks, std::span<const Prediction> predictions) {
  double numerator = 0;
  double denominator = 0;
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    const Tensor& y = tasks[task].query.y;
    const Tensor& mean = predictions[task].mean;
    for (std::size_t row = 0; row < tasks[task].query.size(); ++row) {
      numerator +=
          metric == Metric::accuracy ? 100 * share_right(mean, y, row) : std::pow(y[row] - mean[row], 2);
      denominator += metric == Metric::nmse ? y[row] * y[row] : 1;
    }
  }
  return numerator / denominator;
}

double accuracy_margin(const Tasks& tasks, const std::vector<Prediction>& predictions) {
  Numbers scores;
  for (std::size_t task = 0; task < tasks.size(); ++task)
    scores.push_back(score(Metric::accuracy, {&tasks[task], 1}, {&predictions[task], 1}));
  return meta::estimate_mean(scores).margin;
}

std::optional<double> coverage(const Tasks& tasks, const std::vector<Prediction>& predictions) {
  double within = 0;
  double rows = 0;
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    const auto& [mean, lower, upper] = predictions[task];
    for (std::size_t row = 0; row < lower.size(); ++row, ++rows) {
      const double y = tasks[task].query.y[row];
      within += lower[row] <= y && y <= upper[row] ? 1 : 0;
    }
  }
  return rows > 0 ? std::optional(within / rows) : std::nullopt;
}

/// The task with query points evenly spread over the range of its inputs.
Task along_a_line(Task task) {
  constexpr std::size_t points = 48;
  const auto [low, high] = std::ranges::minmax(numbers_of(all_points(task).x));
  task.query = {.x = Tensor::full({points, 1}, 0), .y = Tensor::full({points, 1}, 0)};
  for (std::size_t i = 0; i < points; ++i)
    task.query.x.values<double>()[i] = std::lerp(low, high, static_cast<double>(i) / (points - 1));
  return task;
}

std::vector<SampleFit> sample_fits(const Predict& predict, const Tasks& test) {
  const bool one_input = test.front().query.x.shape().at(1) == 1;
  Tasks sample;
  for (const Task& task : std::span(test).first(std::min(sample_tasks, test.size())))
    sample.push_back(one_input ? along_a_line(task) : task);
  std::vector<SampleFit> fits;
  for (const auto& [mean, lower, upper] : predict(sample)) {
    const meta::Points& query = sample[fits.size()].query;
    fits.push_back(
        {numbers_of(one_input ? query.x : query.y), numbers_of(mean), numbers_of(lower), numbers_of(upper)});
  }
  return fits;
}

void fit_and_score(const Method& method, const Draw& tasks, const Attempt& attempt, Outcome& outcome) {
  Details& details = outcome.details;
  const auto report = [&](std::size_t done, std::size_t total, const std::function<Predict()>& current) {
    constexpr double spacing = 1.4;
    attempt.progress(static_cast<double>(done) / static_cast<double>(total));
    const double last = details.curve_iterations.empty() ? 0 : details.curve_iterations.back();
    if (!attempt.detailed || !current || (static_cast<double>(done) < spacing * last && done < total)) return;
    const Predict predict = current();
    details.curve_scores.push_back(score(attempt.metric, tasks.test, predict(tasks.test)));
    if (!tasks.probes.empty())
      details.probe_curve_scores.push_back(score(attempt.metric, tasks.probes[0], predict(tasks.probes[0])));
    details.curve_iterations.push_back(static_cast<double>(done));
  };
  const Fitted fitted = method.fit({tasks, attempt.iterations, attempt.seed, attempt.device, report});
  const std::vector<Prediction> predictions = fitted.predict(tasks.test);
  const double value = score(attempt.metric, tasks.test, predictions);
  if (!std::isfinite(value)) return;
  outcome.score = value;
  for (const Tasks& probe : tasks.probes)
    outcome.probes.push_back(score(attempt.metric, probe, fitted.predict(probe)));
  if (attempt.metric == Metric::accuracy && tasks.test.size() > 1)
    outcome.margin = accuracy_margin(tasks.test, predictions);
  outcome.coverage = coverage(tasks.test, predictions);
  if (attempt.detailed && attempt.metric != Metric::accuracy)
    details.fits = sample_fits(fitted.predict, tasks.test);
  if (attempt.detailed && fitted.similarity)
    details.similarity = numbers_of(fitted.similarity(std::min(most_compared_tasks, tasks.training.size())));
}

}  // namespace

Outcome attempt_method(const Method& method, const Draw& tasks, const Attempt& attempt) {
  Outcome outcome;
  outcome.seconds = seconds_of([&] {
    try {
      fit_and_score(method, tasks, attempt, outcome);
    } catch (const meta::Diverged&) {
      outcome.score.reset();
    }
  });
  return outcome;
}

}  // namespace tanml::apps::experiments
