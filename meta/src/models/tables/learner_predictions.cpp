// What a model's learner predicts by itself.
#include <algorithm>
#include <utility>

#include "data/split.hpp"
#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {
namespace {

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

}  // namespace

bool stops_at_zero(const Scaling& scaling, const TaskData& data, const Split& split) {
  return scaling.never_negative &&
         std::ranges::none_of(split.support, [&](std::size_t row) { return data.target[row] < 0; });
}

std::vector<Prediction> learner_predictions(const ModelData& model, std::size_t target, const TaskData& data,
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
    if (stops_at_zero(learned.scaling, data, splits[task])) {
      for (Tensor* field : {&predictions[task].mean, &predictions[task].lower, &predictions[task].upper}) {
        for (double& value : field->values<double>()) value = value < 0 ? 0 : value;
      }
    }
  }
  return predictions;
}

Spreads spreads_of(const Prediction& prediction) {
  const auto& [means, lower, upper] = prediction;
  Spreads spreads;
  for (std::size_t row = 0; row < means.shape()[0]; ++row) {
    if (lower.size() == 0) {
      const double chance = means[2 * row + 1];
      spreads.push_back({chance, chance, chance, 1 - chance});
    } else {
      const double median = std::max(lower[row], std::min(means[row], upper[row]));
      spreads.push_back({means[row], median, median - lower[row], upper[row] - median});
    }
  }
  return spreads;
}

EnsembleInput ensemble_input(const ModelData& model, std::size_t target, const TaskData& data,
                             const autodiff::Device& device) {
  const auto learner = [&model, target, device](const TaskData& own, std::span<const Split> splits) {
    Spreads all;
    for (const Prediction& prediction : learner_predictions(model, target, own, splits, device))
      std::ranges::copy(spreads_of(prediction), std::back_inserter(all));
    return all;
  };
  return {data, model.targets[target].scaling, learner, device};
}

}  // namespace tanml::meta::detail
