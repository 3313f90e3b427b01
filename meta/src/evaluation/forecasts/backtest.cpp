#include <fmt/format.h>

#include <algorithm>

#include "evaluation/forecasts/origins.hpp"
#include "evaluation/forecasts/plan.hpp"
#include "evaluation/judge.hpp"
#include "evaluation/traces.hpp"
#include "io/text.hpp"

namespace tanml::meta {
namespace detail {
namespace {

/// One target's scores, origin after origin.
class BacktestScorer {
 public:
  BacktestScorer(const TableData& table, std::size_t target)
      : table_(table), target_(target), tracer_(table, target) {}

  /// `cuts` are the tasks of `tables.asked`.
  void add_origin(std::size_t number, const ModelData& model, const OriginTables& tables,
                  std::span<const TaskAtOrigin> cuts, const Numbers& quantiles, const RunOptions& run) {
    const TaskData data = model.encoding.apply(tables.asked, target_, run.phase);
    const TaskData truth = model.encoding.apply(tables.answers, target_, run.phase);
    const auto first_hidden = [&](std::size_t task) {
      return data.offsets[task + 1] - cuts[task].hidden.size();
    };
    const bool weighted = table_.columns.weight.has_value();
    std::vector<Split> splits = data.all_tasks();
    for (Split& split : splits) {
      std::erase_if(split.query, [&](std::size_t row) {
        return row < first_hidden(split.task) || std::isnan(truth.target[row]) ||
               (weighted && truth.weight(row) == 0);
      });
    }
    std::erase_if(splits, [](const Split& split) { return split.query.empty(); });

    const Judge judge{model, target_, tables.asked, data, run, quantiles, /*backtest=*/true, &truth};
    const Cadence cadence = cadence_of(model, target_, data, splits);
    const ScreenNotes notes =
        judge.judge(std::move(splits), cadence, [&](const Split& split, const Outcome& outcome) {
          const TaskAtOrigin& cut = cuts[split.task];
          std::vector<std::size_t> places;
          for (const std::size_t row : split.query) places.push_back(row - first_hidden(split.task));
          add_outcome(cut, places, outcome);
          by_origin_[number].add(outcome);
        });
    notes.send(table_.source, run.note);
    seasonal_ |= cadence.period > 1;
  }

  Evaluation finish() const {
    const std::string& name = table_.columns.targets[target_];
    if (overall_.empty())
      throw Error(fmt::format("{}: column {} has no value after any origin", table_.source, in_quotes(name)));
    Evaluation evaluation{
        .target = name, .overall = scores_of(overall_), .calibration = overall_.calibration()};
    for (const auto& [task, tally] : by_task_)
      evaluation.tasks.push_back({table_.tasks[task].name, true, scores_of(tally), tracer_.trace(task)});
    evaluation.task_count = evaluation.seen_count = evaluation.tasks.size();
    for (const auto& [step, tally] : by_horizon_) evaluation.by_horizon.push_back({step, scores_of(tally)});
    for (const auto& [number, tally] : by_origin_) evaluation.by_origin.push_back({number, scores_of(tally)});
    return evaluation;
  }

 private:
  /// `places` has that of each of the outcome's rows among the hidden ones.
  void add_outcome(const TaskAtOrigin& cut, std::span<const std::size_t> places, const Outcome& outcome) {
    const Numbers& time = table_.column(*table_.columns.order).values;
    overall_.add(outcome);
    by_task_[cut.task].add(outcome);
    tracer_.mark_start(cut.hidden[places[0]]);
    std::vector<std::size_t> steps{1};
    for (std::size_t i = 1; i < cut.hidden.size(); ++i)
      steps.push_back(steps.back() + (time[cut.hidden[i]] > time[cut.hidden[i - 1]] ? 1 : 0));
    for (std::size_t i = 0; i < places.size(); ++i) {
      by_horizon_[steps[places[i]]].add(outcome, i, i + 1);
      tracer_.add(cut.hidden[places[i]], outcome.model().values, i);
    }
  }

  /// Where no origin had a season, the last season is only the last value.
  Scores scores_of(const Tally& tally) const {
    Scores scores = tally.scores();
    std::erase_if(scores.baselines,
                  [&](const BaselineScore& own) { return !seasonal_ && own.name == last_season_row.name; });
    return scores;
  }

  const TableData& table_;
  std::size_t target_;
  Tracer tracer_;
  Tally overall_;
  std::map<std::size_t, Tally> by_task_;
  std::map<std::size_t, Tally> by_horizon_;
  std::map<std::size_t, Tally> by_origin_;
  bool seasonal_ = false;
};

}  // namespace

std::vector<Evaluation> run_backtest(const TableData& table, const BacktestPlan& plan,
                                     const Settings& settings, const RunOptions& run) {
  std::vector<BacktestScorer> scorers;
  for (std::size_t target = 0; target < table.columns.targets.size(); ++target)
    scorers.emplace_back(table, target);
  for (std::size_t number = 1; number <= plan.origins; ++number) {
    RunOptions own{.device = run.device,
                   .progress = part_of(run.progress, number - 1, plan.origins),
                   .phase = run.phase};
    // The earlier origins would only say the same of fewer rows.
    if (number == plan.origins) own.note = once_each(run.note);
    report_phase(run.phase, {"back-testing", number - 1, plan.origins});
    const std::size_t back = (plan.origins + 1 - number) * plan.horizon;
    std::vector<TaskAtOrigin> cuts = cut_tasks(table, back, plan.horizon);
    report_phase(run.phase, {"back-testing", number - 1, plan.origins});
    OriginTables tables = tables_at(table, cuts, plan.unknown);
    std::erase_if(cuts, [](const TaskAtOrigin& cut) { return cut.hidden.empty(); });
    if (tables.of_new_classes > 0) {
      run.note(fmt::format("Origin {} does not score {} whose class first appears after it.", number,
                           counted(tables.of_new_classes, "row")));
    }
    try {
      const Model model = Model::train(Table(std::move(tables.training)), settings, own);
      for (BacktestScorer& scorer : scorers)
        scorer.add_origin(number, model.data(), tables, cuts, plan.quantiles, own);
    } catch (const Stopped&) {
      throw;
    } catch (const Error& error) {
      throw Error(fmt::format("at the origin {} before the end: {}", counted(back, "row"), error.what()));
    }
  }
  std::vector<Evaluation> evaluations;
  evaluations.reserve(scorers.size());
  for (const BacktestScorer& scorer : scorers) evaluations.push_back(scorer.finish());
  return evaluations;
}

}  // namespace detail

std::vector<Evaluation> backtest(const Table& table, const BacktestOptions& options, const Settings& settings,
                                 const RunOptions& run) {
  if (options.origins == 0U) throw Error("origins is 0, but must be at least 1");
  const detail::BacktestPlan plan = detail::plan_backtest(table.data(), options, run.note);
  if (plan.origins == 0) throw Error(detail::describe_too_short(table.data(), options.horizon, 1));
  return detail::run_backtest(table.data(), plan, settings, run);
}

}  // namespace tanml::meta
