// What a model's learner predicts by itself.
#include <algorithm>
#include <list>
#include <utility>

#include "data/split.hpp"
#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {
namespace {

Prediction ask_adapter(const ModelData& model, const TargetModel& learned, const Task& joined,
                       std::span<const TaskSize> sizes, const autodiff::Device& device) {
  const auto make = [&] {
    // A head may factor far larger matrices here than in training, for which float32 has too few digits.
    return Adapter(
        make_learner(learned.spec, learned.shape(model.encoding.time_input())), learned.parameters, device,
        learned.spec.head != HeadKind::none ? autodiff::Precision::float64 : learned.spec.precision);
  };
  return learned.adapters.lend(device, make,
                               [&](Adapter& adapter) { return adapter.predict_joined(joined, sizes); });
}

Tensor repeated_rows(const Tensor& x, std::size_t times) {
  Numbers values;
  for (std::size_t i = 0; i < times; ++i)
    values.insert(values.end(), x.values<double>().begin(), x.values<double>().end());
  return {{times * x.shape()[0], x.shape()[1]}, std::move(values)};
}

}  // namespace

bool stops_at_zero(const Scaling& scaling, const TaskData& data, RowSpan support) {
  return scaling.never_negative &&
         std::ranges::none_of(support, [&](std::size_t row) { return data.target[row] < 0; });
}

Prediction learner_predictions(const ModelData& model, std::size_t target, const TaskData& data,
                               std::span<const SplitView> splits, const autodiff::Device& device,
                               const Tensor* probes) {
  const TargetModel& learned = model.targets[target];
  std::vector<SplitView> shown(splits.begin(), splits.end());
  std::list<Rows> shortened;
  std::vector<TaskSize> sizes;
  for (auto& [task, support, query] : shown) {
    if (learned.spec.head != HeadKind::none && support.size() > learned.spec.head_rows)
      support = shortened.emplace_back(
          support_within_limit(data, {task, {support.begin(), support.end()}}, learned.spec.head_rows));
    sizes.push_back({support.size(), probes != nullptr ? probes->shape()[0] : query.size()});
  }
  Task joined = learned.scaling.joined(data, shown);
  if (probes != nullptr) joined.query.x = repeated_rows(learned.scaling.apply(*probes), splits.size());
  Prediction prediction = learned.scaling.restored(ask_adapter(model, learned, joined, sizes, device));
  for (std::size_t task = 0, first = 0; task < splits.size(); first += sizes[task++].query) {
    if (!stops_at_zero(learned.scaling, data, splits[task].support)) continue;
    for (Tensor* field : {&prediction.mean, &prediction.lower, &prediction.upper}) {
      if (field->size() == 0) continue;
      for (double& value : field->values<double>().subspan(first, sizes[task].query))
        value = value < 0 ? 0 : value;
    }
  }
  return prediction;
}

Spreads spreads_of(const Prediction& prediction) {
  const std::span<const double> means = prediction.mean.values<double>();
  const std::span<const double> lower = prediction.lower.values<double>();
  const std::span<const double> upper = prediction.upper.values<double>();
  Spreads spreads;
  spreads.reserve(prediction.mean.shape()[0]);
  for (std::size_t row = 0; row < prediction.mean.shape()[0]; ++row) {
    if (lower.empty()) {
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
  const auto learner = [&model, target, device](const TaskData& own, std::span<const SplitView> splits) {
    return spreads_of(learner_predictions(model, target, own, splits, device));
  };
  return {data, model.targets[target].scaling, learner, model.targets[target].spec.head_rows, device};
}

}  // namespace tanml::meta::detail
