// A task's profile as a curve along one feature. A model keeps no rows, so this is all that it can show of a
// training task.
#pragma once

#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {

/// Such as "dose", or "day: days from the start" for an order that is counted from each task's start.
std::string axis_label(const Columns& columns, const std::string& feature);
/// Whether that axis shows dates.
bool shows_dates(const Columns& columns, const std::string& feature);

class CurveDrawer {
 public:
  /// Along the order, or else the numeric feature that the profiles follow most closely, if there is one.
  static std::optional<CurveDrawer> of(const ModelData& model, std::size_t target);

  const std::string& feature() const { return feature_; }
  /// For classes, of the last one's probability.
  Coordinates curve(std::span<const double> profile) const;
  /// Adds the task's rows, and moves its curve and its neighbours' to the inputs that are constant in it.
  void place(const TaskData& data, const Split& task, const autodiff::Device& device,
             TaskExplanation& explanation) const;

 private:
  CurveDrawer(const ModelData& model, std::size_t target, const std::string& feature);

  /// A line through the probes near `at`, but for the one that is left out.
  double smoothed(std::span<const double> profile, double at, std::optional<std::size_t> left_out = {}) const;
  /// Of predicting each probe from the others, in a sample of the training tasks.
  double error(const Tensor& profiles) const;

  const ModelData* model_;
  std::size_t target_;
  std::string feature_;
  std::size_t input_;
  std::size_t outputs_;
  /// What an input is multiplied by, for the axis.
  double unit_;
  Numbers probes_;
  /// How many probes a line is fitted to.
  std::size_t near_ = 0;
};

}  // namespace tanml::meta::detail
