#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/split.hpp"
#include "io/text.hpp"
#include "learner/heads/head.hpp"
#include "models/tables/model_data.hpp"

namespace tanml::meta {
namespace detail {
namespace {

/// Throws for a number that overflows. A task with a negative target of its own may be predicted more.
void keep_in_range(Prediction& prediction, const TaskData& data, const Split& split, const Scaling& scaling) {
  const auto negative = [&](std::size_t row) { return data.target[row] < 0; };
  const bool stop_at_zero =
      scaling.never_negative && std::none_of(split.support.begin(), split.support.end(), negative);
  for (Tensor* field : {&prediction.mean, &prediction.lower, &prediction.upper}) {
    for (double& value : field->values<double>()) {
      if (stop_at_zero && value < 0) value = 0;
      if (std::abs(value) <= max_magnitude) continue;
      throw Error(fmt::format(
          "{}: a prediction for task {} overflows: its numbers are far outside the training data's",
          data.source, in_quotes(data.names[split.task])));
    }
  }
}

/// An idle one, or else a new one.
Adapter take_adapter(const ModelData& model, std::size_t target, const autodiff::Device& device) {
  auto& [mutex, idle] = *model.adapters;
  std::unique_lock lock(mutex);
  for (auto entry = idle.begin(); entry != idle.end(); ++entry) {
    if (entry->target != target || entry->device != device) continue;
    Adapter adapter = std::move(entry->adapter);
    idle.erase(entry);
    return adapter;
  }
  lock.unlock();
  const TargetModel& learned = model.targets[target];
  // A head may factor far larger matrices here than in training, for which float32 has too few digits.
  return {make_learner(learned.spec, learned.shape(model.encoding.time_input())), learned.parameters, device,
          learned.spec.head != HeadKind::none ? autodiff::Precision::float64 : learned.spec.precision};
}

void give_back(AdapterPool& pool, AdapterPool::Entry entry) {
  // Bounds what a caller who makes a new device for each call leaves behind.
  constexpr std::size_t most_idle = 64;
  const std::lock_guard lock(pool.mutex);
  pool.idle.push_front(std::move(entry));
  if (pool.idle.size() > most_idle) pool.idle.pop_back();
}

TargetPrediction predict_target(const ModelData& model, std::size_t target, const TableData& table,
                                const RunOptions& run) {
  const TaskData data = model.encoding.apply(table, target);
  std::vector<Split> splits = data.all_tasks();
  std::erase_if(splits, [](const Split& split) { return split.query.empty(); });
  const std::vector<Prediction> predictions = predict_splits(model, target, data, splits, run.device);

  const auto unsupported =
      std::count_if(splits.begin(), splits.end(), [](const Split& split) { return split.support.empty(); });
  if (unsupported > 0) {
    run.note(fmt::format("Predicted {} without any value of {} to adapt to.", counted(unsupported, "task"),
                         in_quotes(data.target_column)));
  }
  // One field of the predictions, as a matrix with a row for each of the table's open rows.
  const auto gathered = [&, width = data.outputs()](Tensor Prediction::*field) {
    Tensor rows = Tensor::full({table.open_rows.size(), width}, missing);
    for (std::size_t i = 0; i < splits.size(); ++i) {
      const auto& [task, support, query] = splits[i];
      for (std::size_t row = 0; row < query.size(); ++row) {
        const std::size_t place = table.open_place(table.tasks[task].rows[query[row] - data.offsets[task]]);
        std::copy_n(&(predictions[i].*field).values<double>()[row * width], width,
                    &rows.values<double>()[place * width]);
      }
    }
    return rows;
  };
  Prediction values{.mean = gathered(&Prediction::mean)};
  const TargetModel& learned = model.targets[target];
  if (has_intervals(make_learner(learned.spec, learned.shape(data.time_input)))) {
    values.lower = gathered(&Prediction::lower);
    values.upper = gathered(&Prediction::upper);
  }
  return {
      .target = data.target_column, .classes = model.encoding.classes(target), .values = std::move(values)};
}

}  // namespace

std::vector<Prediction> predict_splits(const ModelData& model, std::size_t target, const TaskData& data,
                                       std::span<const Split> splits, const autodiff::Device& device,
                                       const Tensor* probes) {
  const TargetModel& learned = model.targets[target];
  std::vector<Split> within_limit(splits.begin(), splits.end());
  for (Split& split : within_limit) {
    if (learned.spec.head != HeadKind::none) split.support = support_within_limit(data, split);
  }
  Adapter adapter = take_adapter(model, target, device);
  std::vector<Task> tasks = learned.scaling.tasks(data, within_limit);
  if (probes != nullptr) {
    const Tensor x = learned.scaling.apply(*probes);
    for (Task& task : tasks) task.query = {.x = x};
  }
  std::vector<Prediction> predictions = adapter.predict(tasks);
  give_back(*model.adapters, {target, device, std::move(adapter)});
  for (std::size_t task = 0; task < splits.size(); ++task) {
    predictions[task] = learned.scaling.restored(std::move(predictions[task]));
    keep_in_range(predictions[task], data, splits[task], learned.scaling);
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
