#include "evaluation/judge.hpp"

#include <algorithm>
#include <iterator>

namespace tanml::meta::detail {

Cadence cadence_of(const ModelData& model, std::size_t target, const TaskData& data,
                   std::span<const Split> splits) {
  const std::optional<Ensemble>& ensemble = model.targets[target].ensemble;
  if (data.time.empty()) return {};
  if (ensemble && ensemble->history.frame.step > 0)
    return {ensemble->history.frame.step, ensemble->history.frame.period};
  std::vector<Split> supported;
  std::ranges::copy_if(splits, std::back_inserter(supported),
                       [](const Split& split) { return !split.support.empty(); });
  return find_cadence(data, supported, model.settings.period);
}

std::size_t Judge::judge(std::vector<Split> splits,
                         const std::function<void(const Split&, const Outcome&)>& take) const {
  const TargetModel& learned = model.targets[target];
  const BaselineInput input{data, learned, cadence_of(model, target, data, splits)};
  std::vector<const Baseline*> baselines = baselines_for(input);
  if (!backtest && input.cadence.period == 1) std::erase(baselines, &last_season_row);
  learned.screen(data, table, splits, run.note);
  std::vector<std::optional<double>> changes;
  changes.reserve(splits.size());
  for (const Split& split : splits) changes.push_back(usual_change(input, split.support));

  const PredictOptions options{.quantiles = gives_intervals(model, learned) ? quantiles : Numbers{}};
  std::vector<TargetPrediction> predictions =
      predict_splits(model, target, data, splits, run.device, options);
  for (std::size_t i = 0; i < splits.size(); ++i) {
    const Split& split = splits[i];
    Outcome outcome{truth->targets(split.query), split.support.size(), changes[i]};
    outcome.ways.emplace_back("model", std::move(predictions[i]));
    for (const Baseline* baseline : baselines) {
      Prediction own = predict_by(*baseline, input, split);
      if (baseline->rough && !backtest) own = {std::move(own.mean)};
      const PredictOptions wanted{.quantiles = own.lower.size() > 0 ? quantiles : Numbers{}};
      outcome.ways.emplace_back(
          baseline->name, from_interval(std::move(own), stops_at_zero(learned.scaling, data, split), wanted));
    }
    take(split, outcome);
  }
  return input.cadence.period;
}

}  // namespace tanml::meta::detail
