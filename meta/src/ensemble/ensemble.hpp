// The default recipe's predictions: a blend of the learner and the regression on histories.
#pragma once

#include <bitset>
#include <functional>

#include "data/outliers.hpp"
#include "data/steps.hpp"
#include "ensemble/blend.hpp"
#include "ensemble/distribution.hpp"
#include "history/history.hpp"

namespace tanml::meta::detail {

/// A table's tasks, and what predicts them beside an ensemble's own members.
struct EnsembleInput {
  const TaskData& data;
  const Scaling& scaling;
  /// Predicts splits of `data`, or of a copy with other inputs.
  std::function<Spreads(const TaskData&, std::span<const SplitView>)> learner;
  /// How many of a task's known rows that takes.
  std::size_t learner_rows;
  autodiff::Device device;
  /// Only fitting and recalibrating report to it.
  PhaseCallback phase{};
};

/// Of predicting these tasks by an ensemble whose learner takes so many rows.
SplitCost cost_in_ensemble(const TaskData& data, std::size_t learner_rows);

struct EnsembleOptions {
  TargetScreen screen{};
  std::optional<HistoryOptions> history{};
  /// As in BlendOptions.
  double optimism = 0;
  std::uint64_t seed = 0;
};

/// The rows that an update brings.
struct Recalibration {
  /// All that is known of new tasks, as support rows.
  const EnsembleInput& input;
  std::vector<Split> tasks;
  /// Known tasks, with their later rows as the query.
  const EnsembleInput& continued;
  std::span<const Split> later;
  TargetScreen screen;
  double share = 0;
  std::uint64_t seed = 0;
};

/// For a number, or for the probability of the second of two classes.
struct Ensemble {
  TargetScreen screen{};
  Domain domain{};
  /// Of the input that is made from the order column, in training.
  Range times{};
  History history{};
  Blend blend{};
  /// For a task with no known row.
  Blend first_blend{};
  /// For rows past the training times, where no other task shows the way.
  Blend forecast_blend{};
  Distribution distribution{};

  /// The tasks are all that is known of them, as support rows.
  static Ensemble fit(const EnsembleInput& input, std::vector<Split> tasks, const EnsembleOptions& options);
  /// Moves the blend and the widths a share of the way to those that suit new rows.
  void recalibrate(Recalibration news);

  /// For each query row of the splits, end to end.
  std::vector<RowForecast> predict(const EnsembleInput& input, std::span<const Split> splits) const;

  /// For the user: the likelihood, the season and the weights.
  std::string summary() const;

  /// Without the cycles that dates give it, the learner takes the last swing of a season for a trend.
  bool misleads_learner(const TaskData& data) const { return history.frame.period > 1 && !data.dated; }

  /// With the learner and the naive forecast.
  std::size_t members() const { return history.readings.size() + 2; }
};

using MemberSet = std::bitset<most_members>;

/// What each member predicts for each query row, end to end. The support rows are in order. `wanted` may say
/// which members to ask about each split.
std::vector<Check> consult(const EnsembleInput& input, const History& history,
                           std::span<const SplitView> splits, std::span<const MemberSet> wanted = {});

}  // namespace tanml::meta::detail
