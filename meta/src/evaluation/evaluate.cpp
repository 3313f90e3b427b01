// A model's errors beside those of the baselines.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/split.hpp"
#include "evaluation/baselines.hpp"
#include "io/text.hpp"

namespace tanml::meta {
namespace {

using namespace detail;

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

/// The scores of each of the splits, which have support rows and one prediction each, and of them all.
Evaluation score_splits(const TaskData& data, std::span<const Split> splits,
                        std::span<const TargetPrediction> predictions, const TargetModel& learned) {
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
          i < baselines.size() ? baselines[i]->predict(data, learned, split) : predictions[task].values;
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

void warn_of_seen_tasks(const std::vector<TaskScores>& tasks, const RunOptions& run) {
  const auto first = std::ranges::find_if(tasks, &TaskScores::seen_in_training);
  if (first == tasks.end()) return;
  run.note(fmt::format(
      "Warning: the model has seen {} of {} in training, such as {}, so the errors may be too low.",
      std::ranges::count_if(tasks, &TaskScores::seen_in_training), counted(tasks.size(), "task"),
      in_quotes(first->name)));
}

}  // namespace

std::vector<Evaluation> Model::evaluate(const Table& table, std::uint64_t seed, const RunOptions& run) const {
  data_->encoding.note_novelties(table.data(), run.note);
  std::vector<Evaluation> evaluations;
  for (std::size_t target = 0; target < data_->targets.size(); ++target) {
    const TaskData data = data_->encoding.apply(table.data(), target);
    Random random(seed);
    std::vector<Split> splits = tasks_to_halve(data, run.note);
    for (Split& split : splits) split = halve_as_in_use(data, split, random);
    data_->targets[target].screen(data, table.data(), splits, run.note);
    const std::vector<TargetPrediction> predictions =
        predict_splits(*data_, target, data, splits, run.device);
    evaluations.push_back(score_splits(data, splits, predictions, data_->targets[target]));
    warn_of_seen_tasks(evaluations.back().tasks, run);
  }
  return evaluations;
}

}  // namespace tanml::meta
