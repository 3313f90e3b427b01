#include "tanml/meta/cross_validation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "learner/algorithms/table.hpp"
#include "learner/setting_text.hpp"
#include "models/tables/runs.hpp"

namespace tanml::meta {
namespace {

using Fold = std::vector<std::size_t>;
/// For each target, the scores of all tasks.
using FoldScores = std::vector<std::vector<TaskScores>>;

/// Whether some target has a row to adapt to and a row to score.
bool can_be_scored(const Points& points) {
  std::vector<std::size_t> known(points.y.shape().back());
  for (std::size_t i = 0; i < points.y.size(); ++i)
    known[i % known.size()] += std::isnan(points.y[i]) ? 0 : 1;
  return std::ranges::max(known) >= 2;
}

std::vector<Fold> deal_folds(const Table& table, std::size_t count, std::uint64_t seed,
                             const RunOptions& run) {
  std::vector<Fold> folds(std::min(count, table.task_count()));
  std::size_t dealt = 0;
  for (const std::size_t task : autodiff::Random(seed).permutation(table.task_count())) {
    if (can_be_scored(table.task(task).points)) folds[dealt++ % count].push_back(task);
  }
  if (dealt < count) {
    throw Error(fmt::format(
        "{} folds need as many tasks with two targets or more, but there are {}: use fewer --folds", count,
        dealt));
  }
  if (dealt < table.task_count()) {
    run.note(fmt::format("Left out {} of {} tasks, with fewer than two targets.", table.task_count() - dealt,
                         table.task_count()));
  }
  return folds;
}

Fold tasks_outside(const Fold& held_out, const std::vector<Fold>& folds) {
  Fold tasks;
  for (const Fold& fold : folds) {
    if (&fold != &held_out) tasks.insert(tasks.end(), fold.begin(), fold.end());
  }
  return tasks;
}

FoldScores run_folds(const Table& table, const Settings& settings, const std::vector<Fold>& folds,
                     std::uint64_t seed, const RunOptions& run, std::size_t& finished_runs) {
  FoldScores outcome(table.columns().targets.size());
  for (const Fold& fold : folds) {
    const Model model = Model::train(table.select(tasks_outside(fold, folds)), settings, run);
    const std::vector<Evaluation> evaluations = model.evaluate(table.select(fold), seed, run);
    for (std::size_t target = 0; target < outcome.size(); ++target) {
      const std::vector<TaskScores>& tasks = evaluations[target].tasks;
      outcome[target].insert(outcome[target].end(), tasks.begin(), tasks.end());
    }
    ++finished_runs;
  }
  return outcome;
}

void add_contender_score(const std::string& name, bool baseline, const Score& score, Ranking& ranking) {
  std::vector<Contender>& all = ranking.contenders;
  auto contender =
      std::ranges::find_if(all, [&](const Contender& c) { return c.name == name && c.baseline == baseline; });
  if (contender == all.end()) contender = all.insert(all.end(), {.name = name, .baseline = baseline});
  contender->task_errors.push_back(score.rmse * score.rmse);
  if (score.accuracy) contender->task_accuracies.push_back(*score.accuracy);
}

/// The baselines come with the first algorithm that does not fail.
void add_entrant(const std::string& name, const std::vector<TaskScores>& tasks, Ranking& ranking) {
  const bool first = ranking.contenders.empty();
  for (const TaskScores& task : tasks) {
    add_contender_score(name, false, task.scores.model, ranking);
    if (!first) continue;
    ranking.tasks.push_back(task.name);
    for (const BaselineScore& baseline : task.scores.baselines)
      add_contender_score(baseline.name, true, baseline.score, ranking);
  }
}

void rank_contenders(Ranking& ranking) {
  std::vector<Contender>& all = ranking.contenders;
  // A baseline that only some folds' models had cannot be paired with the rest.
  std::erase_if(all, [&](const Contender& c) { return c.task_errors.size() != ranking.tasks.size(); });
  for (Contender& contender : all) contender.error = estimate_mean(contender.task_errors);
  std::ranges::stable_sort(all, {}, [](const Contender& contender) { return contender.error.mean; });
  for (Contender& contender : all)
    contender.excess = estimate_paired_difference(contender.task_errors, all.front().task_errors);
}

}  // namespace

std::vector<Entrant> algorithm_entrants(const Settings& chosen) {
  std::vector<Entrant> entrants;
  for (const char* name : detail::names_of(AlgorithmKind{})) {
    Settings settings{.recipe = chosen.recipe};
    settings.set("algorithm", name);
    if (chosen.algorithm ? chosen.algorithm == settings.algorithm : !detail::lacks_output_layer(settings))
      entrants.push_back({name, settings});
  }
  for (const auto& [name, value] : chosen.entries()) {
    std::size_t refusals = 0;
    for (Entrant& entrant : entrants) {
      Settings settings = entrant.settings;
      settings.set(name, value);
      try {
        settings.completed();
        entrant.settings = settings;
      } catch (const Error&) {
        // A value that is impossible says so to an algorithm that has the setting, and not to the others.
        const auto is_named = [&wanted = name](const auto& entry) { return entry.first == wanted; };
        if (++refusals == entrants.size() ||
            std::ranges::any_of(entrant.settings.completed().entries(), is_named))
          throw;
      }
    }
  }
  for (Entrant& entrant : entrants) entrant.settings = entrant.settings.completed();
  return entrants;
}

std::vector<Ranking> cross_validate(const Table& table, std::span<const Entrant> entrants, std::size_t folds,
                                    const RunOptions& run) {
  std::set<std::string> names;
  for (const Entrant& entrant : entrants) names.insert(entrant.name);
  if (folds < 2) throw Error(fmt::format("folds is {}, but must be at least 2", folds));
  if (entrants.empty() || names.size() < entrants.size())
    throw Error("cross-validation needs an entrant or more, with different names");
  const std::uint64_t seed = *entrants.front().settings.completed().seed;
  const std::vector<Fold> dealt = deal_folds(table, folds, seed, run);
  std::vector<Ranking> rankings;
  for (const std::string& target : table.columns().targets) {
    rankings.push_back({.target = target, .classes = !table.categories(target).empty(), .folds = folds});
  }

  std::size_t finished_runs = 0;
  RunOptions each_run{.device = run.device, .note = detail::once_each(run.note), .phase = run.phase};
  each_run.progress = [&](const Progress& progress) {
    return !run.progress || detail::part_of(run.progress, finished_runs, folds * entrants.size())(progress);
  };

  for (std::size_t i = 0; i < entrants.size(); ++i) {
    finished_runs = i * folds;
    try {
      const FoldScores outcome = run_folds(table, entrants[i].settings, dealt, seed, each_run, finished_runs);
      for (std::size_t target = 0; target < rankings.size(); ++target)
        add_entrant(entrants[i].name, outcome[target], rankings[target]);
    } catch (const Stopped&) {
      throw;
    } catch (const Error& error) {
      if (rankings.front().failures.size() + 1 == entrants.size()) throw;
      for (Ranking& ranking : rankings) ranking.failures.emplace_back(entrants[i].name, error.what());
    }
  }
  for (Ranking& ranking : rankings) rank_contenders(ranking);
  return rankings;
}

}  // namespace tanml::meta
