#include "models/tables/predict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/text.hpp"
#include "models/learner.hpp"

namespace tanml::meta {
namespace detail {
namespace {

/// One field of the splits' predictions, as a matrix with a row for each of the table's open rows.
Tensor by_open_row(const TableData& table, std::span<const Split> splits,
                   std::span<const Prediction> predictions, Tensor Prediction::*field, std::size_t width) {
  std::vector<double> values(table.open_rows.size() * width, missing);
  for (std::size_t task = 0; task < splits.size(); ++task) {
    const Rows& query = splits[task].query;
    for (std::size_t i = 0; i < query.size(); ++i) {
      const std::size_t place = table.open_place(query[i]);
      for (std::size_t j = 0; j < width; ++j)
        values[place * width + j] = (predictions[task].*field)[i * width + j];
    }
  }
  return {{table.open_rows.size(), width}, std::move(values)};
}

/// Throws for a number that overflows. A task with a negative target of its own may be predicted more.
void keep_in_range(Prediction& prediction, const NumericTable& table, const Split& split,
                   const Scaling& scaling) {
  const auto negative = [&](std::size_t row) { return table.target[row] < 0; };
  const bool stop_at_zero =
      scaling.never_negative && std::none_of(split.support.begin(), split.support.end(), negative);
  for (Tensor* field : {&prediction.mean, &prediction.lower, &prediction.upper}) {
    for (double& value : field->values<double>()) {
      if (stop_at_zero && value < 0) value = 0;
      if (std::abs(value) <= max_magnitude) continue;
      throw Error(fmt::format(
          "{}: a prediction for task {} overflows: its numbers are far outside the training data's",
          table.source, in_quotes(split.task)));
    }
  }
}

TargetPrediction predict_target(const ModelData& model, std::size_t target, const TableData& table,
                                const RunOptions& run) {
  const NumericTable numbers = model.encoding.apply(table, target);
  const std::vector<Split> splits = split_off_open_rows(numbers);
  const std::vector<Prediction> predictions = predict_splits(model, target, numbers, splits, run.device);

  const auto unsupported =
      std::count_if(splits.begin(), splits.end(), [](const Split& split) { return split.support.empty(); });
  if (unsupported > 0) {
    run.note(fmt::format("Predicted {} without any value of {} to adapt to.", counted(unsupported, "task"),
                         in_quotes(numbers.target_column)));
  }
  const auto gathered = [&](Tensor Prediction::*field) {
    return by_open_row(table, splits, predictions, field, numbers.outputs());
  };
  Prediction values{.mean = gathered(&Prediction::mean)};
  if (model.settings.recipe == Recipe::standard && numbers.classes == 0) {
    values.lower = gathered(&Prediction::lower);
    values.upper = gathered(&Prediction::upper);
  }
  return {.target = numbers.target_column,
          .classes = model.encoding.classes(target),
          .values = std::move(values)};
}

}  // namespace

std::vector<Prediction> predict_splits(const ModelData& model, std::size_t target, const NumericTable& table,
                                       std::span<const Split> splits, const autodiff::Device& device) {
  const TargetModel& learned = model.targets[target];
  const bool has_head = model.settings.recipe == Recipe::standard;
  std::vector<Split> within_limit(splits.begin(), splits.end());
  for (Split& split : within_limit) {
    if (has_head) split.support = support_within_limit(table, split);
  }
  std::optional<Adapter> adapter = model.adapters->take({target, device});
  if (!adapter) {
    // A head may factor far larger matrices here than in training, for which float32 has too few digits.
    adapter.emplace(make_learner(model.settings, table, learned.scaling), learned.parameters, device,
                    has_head ? autodiff::Precision::float64 : *model.settings.precision);
  }
  std::vector<Prediction> predictions =
      adapter->predict(standardised_tasks(table, within_limit, learned.scaling));
  model.adapters->give_back({target, device}, std::move(*adapter));
  for (std::size_t task = 0; task < splits.size(); ++task) {
    predictions[task] = learned.scaling.restored(std::move(predictions[task]));
    keep_in_range(predictions[task], table, splits[task], learned.scaling);
  }
  return predictions;
}

}  // namespace detail

std::vector<TargetPrediction> Model::predict(const Table& table, const RunOptions& run) const {
  data_->encoding.note_novelties(table.data(), run.note);
  std::vector<TargetPrediction> predictions;
  for (std::size_t target = 0; target < data_->targets.size(); ++target) {
    predictions.push_back(detail::predict_target(*data_, target, table.data(), run));
  }
  return predictions;
}

}  // namespace tanml::meta
