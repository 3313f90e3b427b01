#include "evaluation/scores.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "io/csv/date_text.hpp"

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
  explicit Errors(const NumericTable& table) : table_(table) {}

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

  const NumericTable& table_;
  double count_ = 0;
  double correct_ = 0;
  double intervals_ = 0;
  double covered_ = 0;
  double absolute_ = 0;
  double squared_ = 0;
  double squared_targets_ = 0;
};

struct Baseline {
  std::string name;
  std::function<Prediction(const Split& split)> predict;
};

Tensor for_each_query_row(const Split& split, const std::vector<double>& outputs) {
  std::vector<double> values;
  for (std::size_t i = 0; i < split.query.size(); ++i)
    values.insert(values.end(), outputs.begin(), outputs.end());
  return {{split.query.size(), outputs.size()}, std::move(values)};
}

Tensor own_mean(const NumericTable& table, const Split& split) {
  const Tensor targets = table.targets(split.support);
  std::vector<double> means(table.outputs());
  for (std::size_t i = 0; i < targets.size(); ++i) means[i % means.size()] += targets[i];
  for (double& mean : means) mean /= static_cast<double>(split.support.size());
  return for_each_query_row(split, means);
}

Tensor last_value(const NumericTable& table, const Split& split) {
  return table.targets(Rows(split.query.size(), split.support.back()));
}

/// The latest support row on a query row's weekday, or else the latest of all.
Tensor same_weekday(const NumericTable& table, const Split& split) {
  const auto weekday = [&](std::size_t row) {
    return (std::lround(std::floor(table.time[row] / seconds_per_day)) % 7 + 7) % 7;
  };
  Rows latest(7, split.support.back());
  for (const std::uint32_t row : split.support) latest[weekday(row)] = row;
  Rows rows;
  for (const std::size_t row : split.query) rows.push_back(latest[weekday(row)]);
  return table.targets(rows);
}

std::vector<Baseline> baselines(const NumericTable& table, const TargetModel& learned) {
  const auto on_table = [&table](auto predict) {
    return [&table, predict](const Split& split) { return Prediction{.mean = predict(table, split)}; };
  };
  const auto training_mean = [&learned](const Split& split) {
    return Prediction{.mean = for_each_query_row(split, learned.scaling.output_means())};
  };
  const auto mixed_model = [&](const Split& split) {
    return learned.mixed->predict(table.points(support_within_limit(table, split)),
                                  table.points(split.query).x);
  };

  std::vector<Baseline> list{{"own-mean", on_table(own_mean)}};
  if (!table.time.empty()) list.push_back({"last-value", on_table(last_value)});
  if (table.weekly) list.push_back({"same-weekday", on_table(same_weekday)});
  list.push_back({"training-mean", training_mean});
  if (learned.mixed) list.push_back({"mixed-model", mixed_model});
  return list;
}

/// The errors of the model and of each baseline, over some splits.
class Tally {
 public:
  Tally(const NumericTable& table, std::size_t baselines) : model_(table), baselines_(baselines, model_) {}

  void add(const Split& split, const Prediction& model, std::span<const Prediction> baselines) {
    support_rows_ += split.support.size();
    query_rows_ += split.query.size();
    model_.add(split.query, model);
    for (std::size_t i = 0; i < baselines.size(); ++i) baselines_[i].add(split.query, baselines[i]);
  }

  Scores scores(std::span<const Baseline> baselines) const {
    Scores scores{.support_rows = support_rows_, .query_rows = query_rows_, .model = model_.score()};
    for (std::size_t i = 0; i < baselines.size(); ++i) {
      scores.baselines.push_back({.name = baselines[i].name,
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

Evaluation score_splits(const NumericTable& table, std::span<const Split> splits,
                        std::span<const Prediction> predictions, const TargetModel& learned) {
  const std::vector<Baseline> rivals = baselines(table, learned);
  Evaluation evaluation{.target = table.target_column};
  Tally overall(table, rivals.size());
  std::vector<Prediction> guesses(rivals.size());
  for (std::size_t i = 0; i < splits.size(); ++i) {
    for (std::size_t rival = 0; rival < rivals.size(); ++rival)
      guesses[rival] = rivals[rival].predict(splits[i]);
    Tally own(table, rivals.size());
    own.add(splits[i], predictions[i], guesses);
    overall.add(splits[i], predictions[i], guesses);
    evaluation.tasks.push_back({.name = splits[i].task, .scores = own.scores(rivals)});
  }
  evaluation.overall = overall.scores(rivals);
  return evaluation;
}

}  // namespace tanml::meta::detail
