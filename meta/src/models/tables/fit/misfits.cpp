#include "models/tables/fit/misfits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/text.hpp"
#include "learner/parts.hpp"
#include "models/tables/predict.hpp"

namespace tanml::meta::detail {

std::vector<Split> worst_fitted(const ModelData& model, std::size_t target, const TaskData& table,
                                std::span<const Split> tasks, std::size_t most,
                                const autodiff::Device& device) {
  const std::span<const double> usual = model.targets[target].profiles.outlier_scores.values<double>();
  const std::vector<Prediction> predictions = predict_splits(model, target, table, tasks, device);
  std::vector<std::pair<double, std::size_t>> errors;
  std::size_t odd = 0;
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    const Tensor targets = table.targets(tasks[task].query);
    const double squares =
        squared_distance(targets.values<double>(), predictions[task].mean.values<double>());
    const double error = std::sqrt(squares / static_cast<double>(tasks[task].query.size()));
    errors.emplace_back(error, task);
    if (error > usual[usual.size() * 19 / 20]) ++odd;
  }
  std::sort(errors.rbegin(), errors.rend());
  const std::size_t count = std::max(odd, (tasks.size() + 3) / 4);
  std::vector<Split> worst;
  for (const std::size_t place : evenly_spaced(std::min(count, most), count))
    worst.push_back(tasks[errors[place].second]);
  return worst;
}

void warn_of_misfit(const ModelData& model, std::size_t target, const TaskData& table,
                    std::span<const Split> tasks, const RunOptions& run) {
  const std::vector<Prediction> predictions = predict_splits(model, target, table, tasks, run.device);
  double rows = 0;
  double covered = 0;
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    const Prediction& own = predictions[task];
    for (std::size_t row = 0; row < own.lower.size(); ++row) {
      const double y = table.target[tasks[task].query[row]];
      ++rows;
      if (own.lower[row] <= y && y <= own.upper[row]) ++covered;
    }
  }
  // The root is the room for chance.
  if (covered >= 0.8 * rows - std::sqrt(rows)) return;
  run.note(fmt::format(
      "Warning: the 90 % intervals of {} cover only {:.0f} % of the new tasks' rows. These tasks differ from "
      "the old in more than an update can learn: train afresh on all of them.",
      in_quotes(table.target_column), 100 * covered / rows));
}

}  // namespace tanml::meta::detail
