#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "data/task_data.hpp"

namespace tanml::meta::detail {

/// Maps each column to mean 0 and standard deviation 1. The table's inputs come first, then the logarithms of
/// those that are skewed, and then the outputs. One-hot classes are left as they are: their means are their
/// shares of the training rows.
struct Scaling {
  std::vector<double> means;
  std::vector<double> deviations;  ///< For a constant column, its size, or 1 if that is 0.
  /// For each of the table's inputs, 0 or else the b of its logarithm, asinh(x / b).
  std::vector<double> log_scales{};
  /// Whether predictions stop at 0, as the training targets did.
  bool never_negative = false;
  std::size_t classes = 0;

  /// From the rows of the splits, none of which is open.
  static Scaling fit(const TaskData& data, std::span<const Split> splits, bool log_inputs);

  /// Throws unless the fields agree with each other and with so many inputs of a table.
  void check(std::size_t table_inputs) const;

  /// The predictor's.
  std::size_t inputs() const { return means.size() - outputs(); }
  std::size_t outputs() const { return classes == 0 ? 1 : classes; }
  std::span<const double> output_means() const { return std::span(means).last(outputs()); }

  /// Gives one of the predictor's inputs without a copy of the data.
  struct Reader {
    /// The table's input that it is made from.
    std::size_t source;
    const TaskData::Input* input;
    double log_scale;
    double mean;
    double deviation;

    double operator()(std::size_t task, std::size_t row) const;
  };
  Reader reader(const TaskData& data, std::size_t input) const;

  TaskData apply(TaskData data) const;
  /// From (rows, the table's inputs) to (rows, the predictor's).
  Tensor apply(const Tensor& x) const;
  /// What a Trainer or an Adapter takes.
  std::vector<Task> tasks(const TaskData& data, std::span<const Split> splits) const;
  /// The same as one task, with the supports end to end, and the queries too. Those have no targets.
  Task joined(const TaskData& data, std::span<const SplitView> splits) const;
  double target(double y) const { return classes > 0 ? y : (y - means.back()) / deviations.back(); }

  /// From what an Adapter predicts to the table's units, or from logits to probabilities.
  Prediction restored(Prediction prediction) const;
};

}  // namespace tanml::meta::detail
