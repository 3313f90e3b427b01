#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands.hpp"
#include "common/json_output.hpp"
#include "common/text_table.hpp"
#include "jobs/image_jobs.hpp"

namespace tanml::apps {
namespace {

struct EvaluateFlags {
  ModelJobFlags job;
  EpisodeFlags episodes;
  std::size_t seed = 0;
  bool per_task = false;
  bool json = false;
};

Json as_json(const std::optional<double>& number) { return number ? Json(*number) : Json(nullptr); }

Json as_json(const meta::Score& score) {
  if (score.accuracy) return {{"accuracy", *score.accuracy}, {"brier", as_json(score.nmse)}};
  return {{"rmse", score.rmse},
          {"mae", score.mae},
          {"nmse", as_json(score.nmse)},
          {"coverage", as_json(score.coverage)}};
}

/// The baselines whose squared error is below the model's.
std::vector<std::string> better_baselines(const meta::Scores& scores) {
  std::vector<std::string> names;
  for (const meta::BaselineScore& baseline : scores.baselines) {
    if (baseline.score.rmse < scores.model.rmse) names.push_back(baseline.name);
  }
  return names;
}

void add_scores(const meta::Scores& scores, Json& object) {
  object["support_rows"] = scores.support_rows;
  object["query_rows"] = scores.query_rows;
  object["model"] = as_json(scores.model);
  for (const meta::BaselineScore& baseline : scores.baselines) {
    Json& entry = object["baselines"][baseline.name] = as_json(baseline.score);
    entry["ratio"] = as_json(baseline.ratio);
  }
  object["beaten_by"] = better_baselines(scores);
}

Json json_report(bool per_task, const meta::Evaluation& evaluation) {
  Json report = {{"target", evaluation.target},
                 {"tasks", evaluation.tasks.size()},
                 {"tasks_seen_in_training",
                  std::ranges::count_if(evaluation.tasks, &meta::TaskScores::seen_in_training)}};
  add_scores(evaluation.overall, report);
  if (per_task) {
    for (const meta::TaskScores& task : evaluation.tasks) {
      Json entry = {{"task", task.name}, {"seen_in_training", task.seen_in_training}};
      add_scores(task.scores, entry);
      report["per_task"].push_back(entry);
    }
  }
  return report;
}

std::string cell(const std::optional<double>& number) {
  return number ? fmt::format("{:#.4g}", *number) : "-";
}

TextRow score_headings(const std::string& first, const meta::Score& score) {
  return score.accuracy ? TextRow{first, "accuracy", "Brier"}
                        : TextRow{first, "RMSE", "MAE", "NMSE", "coverage"};
}

TextRow score_row(const std::string& name, const meta::Score& score) {
  if (score.accuracy) return {name, cell(score.accuracy), cell(score.nmse)};
  return {name, cell(score.rmse), cell(score.mae), cell(score.nmse), cell(score.coverage)};
}

std::string summary_text(const meta::Evaluation& evaluation) {
  const meta::Scores& scores = evaluation.overall;
  std::vector<TextRow> rows{score_headings(evaluation.target, scores.model),
                            score_row("model", scores.model)};
  rows[0].emplace_back("ratio");
  for (const meta::BaselineScore& baseline : scores.baselines) {
    rows.emplace_back(score_row(baseline.name, baseline.score)).push_back(cell(baseline.ratio));
  }
  const std::vector<std::string> better = better_baselines(scores);
  return fmt::format(
      "{} tasks: adapted on {} rows, scored on {}\n\n{}\n"
      "ratio: the model's squared error over the baseline's. Below 1, the model is better.\n{}\n{}\n",
      evaluation.tasks.size(), scores.support_rows, scores.query_rows, text_table(rows),
      scores.model.accuracy ? "" : "coverage: the share of rows within their 90 % interval.\n",
      better.empty() ? "No baseline beats the model."
                     : fmt::format("The model is beaten by {}.", fmt::join(better, ", ")));
}

std::string per_task_text(const meta::Evaluation& evaluation) {
  std::vector<TextRow> rows{score_headings("task", evaluation.overall.model)};
  for (const meta::BaselineScore& baseline : evaluation.overall.baselines)
    rows[0].push_back("/ " + baseline.name);
  for (const meta::TaskScores& task : evaluation.tasks) {
    TextRow& row = rows.emplace_back(score_row(task.name, task.scores.model));
    for (const meta::BaselineScore& baseline : task.scores.baselines) row.push_back(cell(baseline.ratio));
  }
  return text_table(rows);
}

void evaluate_model(const EvaluateFlags& flags) {
  const auto model = meta::load_any_model(flags.job.model);
  if (const auto* of_images = std::get_if<meta::ImageModel>(&model)) {
    if (flags.per_task) throw UsageError("--per-task is for a model of a table");
    return evaluate_images(*of_images, flags.job, flags.episodes, flags.seed, flags.json);
  }
  if (flags.episodes.given()) throw UsageError("--ways, --shots and --episodes are for a model of images");
  const auto& of_table = std::get<meta::Model>(model);
  const meta::Table table = flags.job.data.read(of_table.columns());
  const auto to_json = std::bind_front(json_report, flags.per_task);
  const auto to_text = [&](const meta::Evaluation& evaluation) {
    return (flags.per_task ? per_task_text(evaluation) + '\n' : "") + summary_text(evaluation);
  };
  print_by_target(of_table.evaluate(table, flags.seed, flags.job.run()), flags.json, to_json, to_text);
}

}  // namespace

void add_evaluate_command(Command& program) {
  Command command =
      program.subcommand({.name = "evaluate",
                          .summary = "Adapt to half of each task's rows and score the rest, beside baselines",
                          .example = "tanml evaluate visits.safetensors other-patients.csv --per-task"});
  auto& flags = command.on_run(evaluate_model);
  flags.job.add_to(command);
  command.option("--seed", flags.seed,
                 "Draws the episodes, or the halves unless the model has an order column");
  flags.episodes.add_to(command);
  command.flag("--per-task", flags.per_task, "Give each task's scores too");
  command.flag("--json", flags.json, "Print JSON");
}

}  // namespace tanml::apps
