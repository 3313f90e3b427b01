#include "evaluation/judge.hpp"

#include <algorithm>
#include <iterator>

namespace tanml::meta::detail {
namespace {

bool has_cadence(const TargetModel& learned) {
  return learned.ensemble && learned.ensemble->history.frame.step > 0;
}

}  // namespace

bool finds_cadence_in_table(const ModelData& model) {
  return model.encoding.columns.order && !std::ranges::all_of(model.targets, has_cadence);
}

Cadence cadence_of(const ModelData& model, std::size_t target, const TaskData& data,
                   std::span<const Split> splits) {
  const std::optional<Ensemble>& ensemble = model.targets[target].ensemble;
  if (data.time.empty()) return {};
  if (has_cadence(model.targets[target]))
    return {ensemble->history.frame.step, ensemble->history.frame.period};
  std::vector<Split> supported;
  std::ranges::copy_if(splits, std::back_inserter(supported),
                       [](const Split& split) { return !split.support.empty(); });
  return find_cadence(data, supported, model.settings.period);
}

ScreenNotes Judge::judge(std::vector<Split> splits, const Cadence& cadence,
                         const std::function<void(const Split&, const Outcome&)>& take) const {
  const TargetModel& learned = model.targets[target];
  const BaselineInput input{data, learned, cadence};
  std::vector<const Baseline*> baselines = baselines_for(input);
  if (!backtest && cadence.period == 1) std::erase(baselines, &last_season_row);
  ScreenNotes notes = learned.screen(data, table, splits);

  const PredictOptions options{.quantiles = gives_intervals(model, learned) ? quantiles : Numbers{}};
  for_each_step<Split>(
      splits, cost_in_ensemble(data, learned.spec.head_rows), run.device, "evaluating", run.phase,
      [&](std::span<const Split> some, const PhaseCallback& phase) {
        const TargetPrediction predictions = predict_splits(model, target, data, some, run.device, options);
        Pulse pulse(phase);
        for (std::size_t i = 0, first = 0; i < some.size(); first += some[i++].query.size()) {
          const Split& split = some[i];
          pulse.add(split.support.size() + split.query.size());
          Outcome outcome{truth->targets(split.query), split.support.size(),
                          usual_change(input, split.support)};
          outcome.ways.emplace_back("model", rows_of(predictions, first, split.query.size()));
          for (const Baseline* baseline : baselines) {
            Prediction own = predict_by(*baseline, input, split);
            if (baseline->rough && !backtest) own = {std::move(own.mean)};
            const PredictOptions wanted{.quantiles = own.lower.size() > 0 ? quantiles : Numbers{}};
            outcome.ways.emplace_back(
                baseline->name,
                from_interval(std::move(own), stops_at_zero(learned.scaling, data, split.support), wanted));
          }
          take(split, outcome);
        }
      });
  return notes;
}

}  // namespace tanml::meta::detail
