#include "results/scores.hpp"

#include <fmt/format.h>

#include "report/pages/score_tables.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::apps {
namespace {

Json number_json(const std::optional<double>& number) { return number ? Json(*number) : Json(nullptr); }

void add_scores(const meta::Evaluation& evaluation, const meta::Scores& scores, Json& object) {
  const auto score_json = [&](const meta::Score& score) {
    Json entry;
    for (const report::Measure& measure : report::measures_of(evaluation))
      entry[measure.key] = number_json(measure.of(score));
    if (!score.accuracy) entry["nmse"] = number_json(score.nmse);
    return entry;
  };
  object["support_rows"] = scores.support_rows;
  object["query_rows"] = scores.query_rows;
  object["model"] = score_json(scores.model);
  for (const meta::BaselineScore& baseline : scores.baselines) {
    Json& entry = object["baselines"][baseline.name] = score_json(baseline.score);
    entry["ratio"] = number_json(baseline.ratio);
  }
  object["beaten_by"] = report::better_baselines(scores);
}

}  // namespace

Json evaluation_json(bool per_task, const meta::Evaluation& evaluation) {
  const bool backtest = report::is_backtest(evaluation);
  Json whole = {{"target", evaluation.target}, {"tasks", evaluation.task_count}};
  if (!backtest) whole["tasks_seen_in_training"] = evaluation.seen_count;
  add_scores(evaluation, evaluation.overall, whole);
  const auto add_list = [&](const std::string& key, const std::vector<meta::ScoresAt>& list) {
    for (const auto& [at, scores] : list) {
      Json entry = {{key, at}};
      add_scores(evaluation, scores, entry);
      whole["by_" + key].push_back(entry);
    }
  };
  add_list("known", evaluation.by_known);
  add_list("horizon", evaluation.by_horizon);
  add_list("origin", evaluation.by_origin);
  for (const auto& [expected, observed] : evaluation.calibration)
    whole["calibration"].push_back({{"expected", expected}, {"observed", observed}});
  if (!per_task) return whole;
  for (const meta::TaskScores& task : evaluation.tasks) {
    Json entry = {{"task", task.name}};
    if (!backtest) entry["seen_in_training"] = task.seen_in_training;
    add_scores(evaluation, task.scores, entry);
    whole["per_task"].push_back(entry);
  }
  return whole;
}

std::string evaluation_text(bool per_task, const meta::Evaluation& evaluation) {
  std::string text = (per_task ? text_table(report::task_rows(evaluation, evaluation.tasks)) + '\n' : "") +
                     overall_text(evaluation);
  if (!evaluation.by_known.empty()) {
    text += fmt::format("\n{} by the known rows of a task, all on the same {}:\n\n{}",
                        report::main_error(evaluation).heading,
                        meta::counted(evaluation.by_known[0].scores.query_rows, "row"),
                        text_table(report::known_rows(evaluation)));
  }
  if (report::is_backtest(evaluation)) {
    text +=
        fmt::format("\n{}\n{}", text_table(report::step_rows(evaluation, evaluation.by_horizon, "horizon")),
                    text_table(report::step_rows(evaluation, evaluation.by_origin, "origin")));
  }
  return text;
}

std::string overall_text(const meta::Evaluation& evaluation) {
  const meta::Scores& scores = evaluation.overall;
  const std::string scope =
      report::is_backtest(evaluation)
          ? fmt::format("Back-test of {} at {}: scored on {}", meta::counted(evaluation.task_count, "task"),
                        meta::counted(evaluation.by_origin.size(), "origin"),
                        meta::counted(scores.query_rows, "row"))
          : fmt::format("{} tasks: adapted on {} rows, scored on {}", evaluation.task_count,
                        scores.support_rows, scores.query_rows);
  return fmt::format(
      "{}\n\n{}\nratio: the model's squared error over the baseline's. Below 1, the model is "
      "better.\n{}\n{}\n",
      scope, text_table(report::overall_rows(evaluation)),
      scores.model.accuracy ? "" : "coverage: the share of rows within their 90 % interval.\n",
      report::verdict(scores));
}

}  // namespace tanml::apps
