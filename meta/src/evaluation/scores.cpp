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

/// A row's targets or predictions: one number, or one for each class.
using Outputs = std::span<const double>;

class Errors {
 public:
  explicit Errors(const TaskData& table) : table_(table) {}

  void add(const Rows& rows, const Prediction& prediction) {
    const Tensor targets = table_.targets(rows);
    const std::size_t width = table_.outputs();
    for (std::size_t i = 0; i < targets.size(); i += width) {
      add_row(targets.values<double>().subspan(i, width), prediction.mean.values<double>().subspan(i, width));
    }
    for (std::size_t i = 0; i < prediction.lower.size(); ++i) {
      intervals_ += 1;
      covered_ += prediction.lower[i] <= targets[i] && targets[i] <= prediction.upper[i] ? 1 : 0;
    }
  }

  Score score() const {
    return {.rmse = std::sqrt(squared_ / count_),
            .mae = absolute_ / count_,
            .nmse = quotient(squared_, squared_targets_),
            .accuracy = table_.classes > 0 ? std::optional(correct_ / count_) : std::nullopt,
            .coverage = quotient(covered_, intervals_)};
  }

  std::optional<double> ratio_to(const Errors& other) const { return quotient(squared_, other.squared_); }

 private:
  void add_row(Outputs targets, Outputs predictions) {
    count_ += 1;
    correct_ += targets[std::max_element(predictions.begin(), predictions.end()) - predictions.begin()];
    for (std::size_t i = 0; i < targets.size(); ++i) {
      absolute_ += std::abs(targets[i] - predictions[i]);
      squared_ += (targets[i] - predictions[i]) * (targets[i] - predictions[i]);
      squared_targets_ += targets[i] * targets[i];
    }
  }

  const TaskData& table_;
  double count_ = 0;
  double correct_ = 0;
  double intervals_ = 0;
  double covered_ = 0;
  double absolute_ = 0;
  double squared_ = 0;
  double squared_targets_ = 0;
};

/// The errors of the model and of each baseline, over some splits.
class Tally {
 public:
  Tally(const TaskData& table, std::size_t baselines) : model_(table), baselines_(baselines, model_) {}

  void add(const Split& split, const Prediction& model, std::span<const Prediction> baselines) {
    support_rows_ += split.support.size();
    query_rows_ += split.query.size();
    model_.add(split.query, model);
    for (std::size_t i = 0; i < baselines.size(); ++i) baselines_[i].add(split.query, baselines[i]);
  }

  Scores scores(std::span<const Baseline* const> baselines) const {
    Scores scores{.support_rows = support_rows_, .query_rows = query_rows_, .model = model_.score()};
    for (std::size_t i = 0; i < baselines.size(); ++i) {
      scores.baselines.push_back({.name = baselines[i]->name,
                                  .score = baselines_[i].score(),
                                  .ratio = model_.ratio_to(baselines_[i])});
    }
    return scores;
  }

 private:
  std::size_t support_rows_ = 0;
  std::size_t query_rows_ = 0;
  Errors model_;
  std::vector<Errors> baselines_;
};

}  // namespace

Evaluation score_splits(const TaskData& table, std::span<const Split> splits,
                        std::span<const Prediction> predictions, const TargetModel& learned) {
  const std::vector<const Baseline*> rivals = baselines_for(table, learned);
  Evaluation evaluation{.target = table.target_column};
  Tally overall(table, rivals.size());
  std::vector<Prediction> guesses(rivals.size());
  for (std::size_t i = 0; i < splits.size(); ++i) {
    for (std::size_t rival = 0; rival < rivals.size(); ++rival)
      guesses[rival] = rivals[rival]->predict(table, learned, splits[i]);
    Tally own(table, rivals.size());
    own.add(splits[i], predictions[i], guesses);
    overall.add(splits[i], predictions[i], guesses);
    evaluation.tasks.push_back({.name = table.names[splits[i].task], .scores = own.scores(rivals)});
  }
  evaluation.overall = overall.scores(rivals);
  return evaluation;
}

}  // namespace tanml::meta::detail
