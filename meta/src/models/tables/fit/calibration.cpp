#include "models/tables/fit/calibration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "io/text.hpp"
#include "learner/heads/head.hpp"
#include "learner/parts.hpp"

namespace tanml::meta::detail {
namespace {

Points rows_at(const Points& points, const std::vector<std::size_t>& rows) {
  const auto taken = [&](const Tensor& matrix) {
    const std::size_t width = matrix.shape()[1];
    Numbers values;
    for (const std::size_t row : rows)
      std::ranges::copy(matrix.values<double>().subspan(row * width, width), std::back_inserter(values));
    return Tensor({rows.size(), width}, std::move(values));
  };
  return {taken(points.x), taken(points.y)};
}

/// With their latest support rows, and an even sample of the query. A head's cost is the cube of its rows,
/// and one number for the whole table does not need them all.
std::vector<Task> shortened(std::span<const Task> tasks) {
  constexpr std::size_t most_rows = 96;
  std::vector<Task> all;
  for (const auto& [support, query] : tasks) {
    std::vector<std::size_t> latest(std::min(support.size(), most_rows));
    std::iota(latest.begin(), latest.end(), support.size() - latest.size());
    all.push_back({rows_at(support, latest),
                   rows_at(query, evenly_spaced(std::min(query.size(), most_rows), query.size()))});
  }
  return all;
}

std::vector<Prediction> predict_in_steps(Adapter adapter, std::span<const Task> tasks,
                                         const PhaseCallback& phase) {
  std::vector<Prediction> predictions;
  for_each_step(tasks, {}, adapter.device(), "calibrating", phase,
                [&](std::span<const Task> some, const PhaseCallback& /*step*/) {
                  std::ranges::move(adapter.predict(some), std::back_inserter(predictions));
                });
  return predictions;
}

/// The factor on the intervals' width with which they would cover this share of the query rows.
double factor_for(double share, std::span<const Task> tasks, const std::vector<Prediction>& predictions) {
  std::vector<double> needs;
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    const auto& [mean, lower, upper] = predictions[task];
    for (std::size_t row = 0; row < mean.size(); ++row) {
      const double y = tasks[task].query.y[row];
      const double centre = std::max(lower[row], std::min(mean[row], upper[row]));
      const double need = std::abs((y - centre) / ((y < centre ? lower[row] : upper[row]) - centre));
      needs.push_back(std::isnan(need) ? 1 : need);
    }
  }
  const auto enough = needs.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(needs.size()));
  std::nth_element(needs.begin(), enough, needs.end());
  return *enough;
}

}  // namespace

void calibrate_intervals(const Learner& learner, std::span<const Task> training, Parameters& parameters,
                         const RunOptions& run) {
  if (!has_intervals(learner) || !parameters.contains(interval_width_name)) return;
  // The fewer the tasks, the more they flatter the model that was fitted to them.
  const double share = std::min(0.9 + 0.25 / std::sqrt(static_cast<double>(training.size())), 0.95);
  Adapter adapter(learner, parameters, run.device, autodiff::Precision::float64);
  const std::vector<Task> tasks = shortened(training);
  const double factor =
      std::clamp(factor_for(share, tasks, predict_in_steps(std::move(adapter), tasks, run.phase)), 0.5, 1.25);
  Tensor& log_width = parameters.at(interval_width_name);
  log_width = Tensor::full({}, log_width.item() + std::log(factor), log_width.precision());
}

double measure_optimism(const Learner& learner, std::span<const Task> training, const Parameters& parameters,
                        TrainOptions options, const PhaseCallback& phase) {
  constexpr double usual_optimism = 0.15;
  // With fewer tasks the measure is noise. With more, or after a brief training, there is little to measure.
  constexpr std::size_t least_tasks = 9;
  constexpr std::size_t most_tasks = 400;
  // Nor can a head learn many rows by heart, unless the tasks are few. It is there that a second one costs
  // most.
  constexpr std::size_t few_tasks = 100;
  constexpr std::size_t most_rows = 3000;
  constexpr std::size_t least_iterations = 100;
  constexpr std::size_t most_iterations = 500;
  if (training.size() < least_tasks || training.size() > most_tasks) return usual_optimism;
  std::size_t rows = 0;
  for (const auto& [support, query] : training) rows += support.size() + query.size();
  if (training.size() > few_tasks && rows > most_rows) return usual_optimism;
  if (options.iterations < least_iterations || options.batches) return usual_optimism;
  std::vector<Task> kept;
  std::vector<Task> held_out;
  for (const std::size_t task : Random(options.seed).permutation(training.size()))
    (3 * held_out.size() < training.size() ? held_out : kept).push_back(training[task]);
  held_out = shortened(held_out);
  options.iterations = std::min(options.iterations, most_iterations);
  options.note = [](const std::string&) {};
  const Parameters trial = Trainer(learner, kept, {}, options).train([&](const Progress& progress) {
    report_phase(phase, {"calibrating", progress.iteration, progress.iterations});
    return true;
  });
  // Each task's error counts by its root, so that one large task does not decide.
  const auto error_with = [&](const Parameters& own) {
    const std::vector<Prediction> predictions =
        predict_in_steps({learner, own, options.device, autodiff::Precision::float64}, held_out, phase);
    double total = 1e-100;
    for (std::size_t task = 0; task < held_out.size(); ++task) {
      Tensor mean = predictions[task].mean;
      if (!has_intervals(learner))
        mean = Scaling{.means = {}, .deviations = {}, .classes = 2}.restored({mean}).mean;
      total += std::sqrt(squared_distance(mean.values<double>(), held_out[task].query.y.values<double>()));
    }
    return total;
  };
  const double ratio = error_with(trial) / error_with(parameters);
  return std::isfinite(ratio) ? std::clamp(ratio * ratio - 1, 0.0, 3.0) : usual_optimism;
}

void warn_of_misfit(const ModelData& model, std::size_t target, const TaskData& data,
                    std::span<const Split> tasks, const RunOptions& run) {
  double rows = 0;
  double covered = 0;
  const auto count = [&](std::span<const Split> some, const PhaseCallback& /*step*/) {
    const Prediction own = predict_splits(model, target, data, some, run.device).values;
    if (own.lower.size() == 0) return;
    std::size_t place = 0;
    for (const Split& task : some) {
      for (const std::size_t row : task.query) {
        if (own.lower[place] <= data.target[row] && data.target[row] <= own.upper[place]) ++covered;
        ++place;
      }
    }
    rows += static_cast<double>(place);
  };
  for_each_step(tasks, cost_in_ensemble(data, model.targets[target].spec.head_rows), run.device,
                "calibrating", run.phase, count);
  // The root is the room for chance.
  if (covered >= 0.8 * rows - std::sqrt(rows)) return;
  run.note(fmt::format(
      "Warning: the 90 % intervals of {} cover only {:.0f} % of the new tasks' rows. These tasks differ from "
      "the old in more than an update can learn: train afresh on all of them.",
      in_quotes(data.target_column), 100 * covered / rows));
}

}  // namespace tanml::meta::detail
