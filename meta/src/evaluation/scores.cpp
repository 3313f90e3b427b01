#include "evaluation/scores.hpp"

#include <algorithm>
#include <cmath>

#include "evaluation/baselines.hpp"

namespace tanml::meta::detail {
namespace {

std::optional<double> quotient(double numerator, double denominator) {
  const double value = numerator / denominator;
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

/// Sums over the rows that one method has predicted.
struct Errors {
  double rows = 0;
  double correct = 0;
  double intervals = 0;
  double covered = 0;
  double absolute = 0;
  double squared = 0;
  double squared_targets = 0;

  /// A row has one number, or one for each class.
  void add(const Tensor& targets, const Prediction& prediction) {
    const std::size_t width = targets.shape()[1];
    const std::span<const double> y = targets.values<double>();
    const std::span<const double> mean = prediction.mean.values<double>();
    for (std::size_t first = 0; first < y.size(); first += width) {
      rows += 1;
      correct += y[std::ranges::max_element(mean.subspan(first, width)) - mean.begin()];
    }
    for (std::size_t i = 0; i < y.size(); ++i) {
      absolute += std::abs(y[i] - mean[i]);
      squared += (y[i] - mean[i]) * (y[i] - mean[i]);
      squared_targets += y[i] * y[i];
    }
    for (std::size_t i = 0; i < prediction.lower.size(); ++i) {
      intervals += 1;
      covered += prediction.lower[i] <= y[i] && y[i] <= prediction.upper[i] ? 1 : 0;
    }
  }

  Score score(bool classes) const {
    return {.rmse = std::sqrt(squared / rows),
            .mae = absolute / rows,
            .nmse = quotient(squared, squared_targets),
            .accuracy = classes ? std::optional(correct / rows) : std::nullopt,
            .coverage = quotient(covered, intervals)};
  }
};

/// `errors` has those of each baseline, and then the model's.
Scores scores_of(std::span<const Errors> errors, std::span<const Baseline* const> baselines,
                 std::size_t support_rows, bool classes) {
  const Errors& model = errors.back();
  Scores scores{.support_rows = support_rows,
                .query_rows = static_cast<std::size_t>(model.rows),
                .model = model.score(classes)};
  for (std::size_t i = 0; i < baselines.size(); ++i) {
    scores.baselines.push_back({.name = baselines[i]->name,
                                .score = errors[i].score(classes),
                                .ratio = quotient(model.squared, errors[i].squared)});
  }
  return scores;
}

}  // namespace

Evaluation score_splits(const TaskData& data, std::span<const Split> splits,
                        std::span<const Prediction> predictions, const TargetModel& learned) {
  const std::vector<const Baseline*> baselines = baselines_for(data, learned);
  const std::vector<bool> seen = learned.has_seen(data, splits);
  Evaluation evaluation{.target = data.target_column};
  std::vector<Errors> overall(baselines.size() + 1);
  std::size_t support_rows = 0;
  for (std::size_t task = 0; task < splits.size(); ++task) {
    const Split& split = splits[task];
    const Tensor targets = data.targets(split.query);
    std::vector<Errors> own(overall.size());
    for (std::size_t i = 0; i < own.size(); ++i) {
      const Prediction prediction =
          i < baselines.size() ? baselines[i]->predict(data, learned, split) : predictions[task];
      own[i].add(targets, prediction);
      overall[i].add(targets, prediction);
    }
    support_rows += split.support.size();
    evaluation.tasks.push_back({.name = data.names[split.task],
                                .seen_in_training = seen[task],
                                .scores = scores_of(own, baselines, split.support.size(), data.classes > 0)});
  }
  evaluation.overall = scores_of(overall, baselines, support_rows, data.classes > 0);
  return evaluation;
}

}  // namespace tanml::meta::detail
