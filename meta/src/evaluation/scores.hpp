// From predictions and true values to scores.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/statistics.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::meta::detail {

/// What each way to predict said of one task's query rows.
struct Outcome {
  /// (rows, outputs)
  Tensor targets;
  std::size_t support_rows = 0;
  /// MASE's unit.
  std::optional<double> usual_change{};
  /// The model's, and then those of the baselines.
  std::vector<std::pair<const char*, TargetPrediction>> ways{};

  std::size_t rows() const { return targets.shape()[0]; }
  const TargetPrediction& model() const { return ways.front().second; }
};

/// Sums over the rows that one way has predicted.
class Errors {
 public:
  void add(const Outcome& outcome, const TargetPrediction& prediction, std::size_t row);

  void merge(const Errors& other);
  static auto fields(auto& self) {
    return std::tie(self.absolute_, self.squared_, self.squared_targets_, self.bias_, self.scaled_,
                    self.covered_, self.pinball_, self.below_, self.correct_, self.log_loss_, self.chances_);
  }

  Score score() const;
  std::vector<CalibrationPoint> calibration() const;
  std::size_t rows() const { return static_cast<std::size_t>(squared_.weight); }
  double squared() const { return squared_.total; }

 private:
  void add_classes(std::span<const double> y, std::span<const double> chances);

  Mean absolute_;
  Mean squared_;
  double squared_targets_ = 0;

  // For numbers.
  Mean bias_;
  Mean scaled_;
  Mean covered_;
  Mean pinball_;
  std::vector<std::pair<double, Mean>> below_;

  // For classes.
  Mean correct_;
  Mean log_loss_;
  /// For each class: each row's probability of it, and whether it had it. Of two, only the second is kept.
  std::vector<std::vector<std::pair<double, bool>>> chances_;
};

/// The errors of the model and the baselines on the same rows.
class Tally {
 public:
  void add(const Outcome& outcome) { add(outcome, 0, outcome.rows()); }
  /// Only its rows from `first` to before `end`.
  void add(const Outcome& outcome, std::size_t first, std::size_t end);

  void merge(const Tally& other);
  static auto fields(auto& self) { return std::tie(self.support_rows_, self.ways_); }

  bool empty() const { return ways_.empty(); }
  /// Without any baseline that missed some rows.
  Scores scores() const;
  std::vector<CalibrationPoint> calibration() const { return ways_.front().second.calibration(); }

 private:
  Errors& errors_of(std::string_view way);

  std::size_t support_rows_ = 0;
  std::vector<std::pair<std::string, Errors>> ways_;
};

}  // namespace tanml::meta::detail
