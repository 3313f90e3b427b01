// A model's errors on other tasks, beside those of the baselines.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "data/split.hpp"
#include "evaluation/judge.hpp"
#include "evaluation/traces.hpp"
#include "io/text.hpp"

namespace tanml::meta {
namespace detail {
namespace {

/// `tasks` have all their rows as the support, in the order in which they become known.
std::vector<ScoresAt> by_known_rows(const Judge& judge, std::vector<Split> tasks,
                                    const std::set<std::size_t>& counts, const NoteCallback& note) {
  const std::size_t most = *counts.rbegin();
  const std::size_t left_out =
      std::erase_if(tasks, [&](const Split& task) { return task.support.size() <= most; });
  if (tasks.empty()) {
    throw Error(fmt::format(
        "{}: no task has more than {} of {}, so none is left to score: use smaller --known counts",
        judge.data.source, counted(most, "value"), in_quotes(judge.data.target_column)));
  }
  if (left_out > 0)
    note(fmt::format("The scores by known rows leave out {} with no more than {}.", counted(left_out, "task"),
                     counted(most, "value")));
  std::vector<ScoresAt> scores;
  for (const std::size_t count : counts) {
    std::vector<Split> splits;
    splits.reserve(tasks.size());
    for (const auto& [task, rows, none] : tasks) {
      splits.push_back({task,
                        {rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(count)},
                        {rows.begin() + static_cast<std::ptrdiff_t>(most), rows.end()}});
    }
    Tally tally;
    judge.judge(std::move(splits),
                [&](const Split& /*split*/, const Outcome& outcome) { tally.add(outcome); });
    scores.push_back({count, tally.scores()});
  }
  return scores;
}

Evaluation score_halves(const Judge& judge, const std::vector<Split>& halves, bool details) {
  const TaskData& data = judge.data;
  const std::vector<bool> seen = judge.model.targets[judge.target].has_seen(data, halves);
  Evaluation evaluation{.target = data.target_column};
  Tally overall;
  std::optional<Tracer> tracer;
  if (details) tracer.emplace(judge.table, judge.target);
  judge.judge(halves, [&](const Split& split, const Outcome& outcome) {
    Tally own;
    own.add(outcome);
    overall.add(outcome);
    evaluation.tasks.push_back({data.names[split.task], seen[evaluation.tasks.size()], own.scores()});
    if (!tracer) return;
    for (std::size_t i = 0; i < split.query.size(); ++i)
      tracer->add(data.row_in(judge.table, split.task, split.query[i]), outcome.model().values, i);
    evaluation.tasks.back().trace = tracer->trace(split.task);
  });
  evaluation.overall = overall.scores();
  evaluation.calibration = overall.calibration();
  return evaluation;
}

void warn_of_seen_tasks(const std::vector<TaskScores>& tasks, const RunOptions& run) {
  const auto first = std::ranges::find_if(tasks, &TaskScores::seen_in_training);
  if (first == tasks.end()) return;
  run.note(fmt::format(
      "Warning: the model has seen {} of {} in training, such as {}, so the errors may be too low.",
      std::ranges::count_if(tasks, &TaskScores::seen_in_training), counted(tasks.size(), "task"),
      in_quotes(first->name)));
}

}  // namespace
}  // namespace detail

std::vector<Evaluation> Model::evaluate(const Table& table, std::uint64_t seed, const RunOptions& run,
                                        const EvaluateOptions& options) const {
  using namespace detail;
  const std::set<std::size_t> counts(options.known.begin(), options.known.end());
  if (counts.size() > EvaluateOptions::most_counts)
    throw Error(fmt::format("there are {} counts of known rows, but the limit is {}", counts.size(),
                            EvaluateOptions::most_counts));
  data_->encoding.note_novelties(table.data(), run.note);
  const RunOptions quiet{.device = run.device};
  std::vector<Evaluation> evaluations;
  for (std::size_t target = 0; target < data_->targets.size(); ++target) {
    const TaskData data = data_->encoding.apply(table.data(), target);
    std::vector<ScoresAt> by_known;
    if (!counts.empty()) {
      Random random(seed);
      std::vector<Split> tasks = data.all_tasks();
      for (Split& task : tasks) task.support = as_met(data, std::move(task.support), random);
      by_known =
          by_known_rows({*data_, target, table.data(), data, quiet}, std::move(tasks), counts, run.note);
    }
    Random random(seed);
    std::vector<Split> halves = tasks_to_halve(data, run.note);
    for (Split& split : halves) split = halve_as_in_use(data, split, random);
    Judge judge{*data_, target, table.data(), data, run};
    if (options.details) judge.quantiles.assign(usual_quantiles.begin(), usual_quantiles.end());
    evaluations.push_back(score_halves(judge, halves, options.details));
    evaluations.back().by_known = std::move(by_known);
    warn_of_seen_tasks(evaluations.back().tasks, run);
  }
  return evaluations;
}

}  // namespace tanml::meta
