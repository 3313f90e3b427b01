#include "data/split.hpp"
#include "evaluation/explanations/curves.hpp"
#include "evaluation/explanations/effects.hpp"
#include "evaluation/judge.hpp"
#include "io/text.hpp"

namespace tanml::meta {

std::vector<Explanation> Model::explain(const Table& table, std::size_t neighbours, const RunOptions& run,
                                        const ExplainOptions& options) const {
  using namespace detail;
  if (options.effects) check_effects(columns());
  report_pass(run.phase);
  data_->encoding.note_novelties(table.data(), run.note);
  std::vector<Explanation> explanations;
  for (std::size_t target = 0; target < data_->targets.size(); ++target) {
    if (options.target && !same_name(*options.target, columns().targets[target])) continue;
    const TaskData data = data_->encoding.apply(table.data(), target, run.phase);
    std::vector<Split> tasks = tasks_to_halve(data, run.note);
    const std::optional<CurveDrawer> drawer = options.curves ? CurveDrawer::of(*data_, target) : std::nullopt;
    CurveOfProfile curve_of;
    if (drawer) curve_of = std::bind_front(&CurveDrawer::curve, &*drawer);
    Explanation explanation{data.target_column, {}};
    if (drawer) {
      explanation.axis = axis_label(columns(), drawer->feature());
      explanation.dated = shows_dates(columns(), drawer->feature());
    }
    const auto explain_some = [&](std::span<const Split> some, const PhaseCallback& step) {
      std::vector<TaskExplanation> own = explain_tasks(*data_, target, data, some, neighbours, curve_of,
                                                       {.device = run.device, .phase = step});
      for (std::size_t i = 0; drawer && i < some.size(); ++i)
        drawer->place(data, some[i], run.device, own[i]);
      std::ranges::move(own, std::back_inserter(explanation.tasks));
    };
    // Each is compared with up to 8,192 training tasks.
    constexpr std::size_t comparing_cost = 400;
    for_each_step<Split>(tasks, {data_->targets[target].spec.head_rows, comparing_cost}, run.device,
                         "explaining", run.phase, explain_some);
    if (options.effects) {
      Random random(0);
      for (Split& task : tasks) task.support = as_met(data, std::move(task.support), random);
      explanation.effects =
          effects_of(*this, target, table.data(), cadence_of(*data_, target, data, tasks), run);
    }
    explanations.push_back(std::move(explanation));
  }
  if (explanations.empty()) throw Error(in_quotes(*options.target) + " is no target of the model");
  return explanations;
}

}  // namespace tanml::meta
