#include "commands.hpp"
#include "jobs/image_jobs.hpp"
#include "jobs/report_job.hpp"
#include "jobs/score_output.hpp"

namespace tanml::apps {
namespace {

struct EvaluateFlags {
  ModelJobFlags job;
  EpisodeFlags episodes;
  std::size_t seed = 0;
  std::vector<std::size_t> known;
  ScoreFlags scores;
  std::string report;
};

void evaluate_model(const EvaluateFlags& flags) {
  ReportJob page(flags.report, flags.job.data, flags.job.model);
  const auto model = meta::load_any_model(flags.job.model);
  if (const auto* of_images = std::get_if<meta::ImageModel>(&model)) {
    if (flags.scores.per_task) throw UsageError("--per-task is for a model of a table");
    if (page.wanted() || !flags.known.empty())
      throw UsageError("--known and --report are for a model of a table");
    return evaluate_images(*of_images, flags.job, flags.episodes, flags.seed, flags.scores.json);
  }
  if (flags.episodes.given()) throw UsageError("--ways, --shots and --episodes are for a model of images");
  const auto& of_table = std::get<meta::Model>(model);
  const DataFlags& data = flags.job.data;
  const meta::EvaluateOptions options{
      .known = flags.known, .details = page.wanted(), .per_task = page.wanted() || flags.scores.per_task};
  const Cluster cluster = flags.job.cluster();
  if (!page.wanted() && data.is_plain_file()) {
    const std::vector<meta::Evaluation> evaluations =
        of_table.evaluate_file(data.path, flags.seed, flags.job.run(cluster), options, data.options);
    if (cluster.leads()) flags.scores.print(evaluations);
    return;
  }
  // The rest need the whole table in one place.
  if (!cluster.leads()) return;
  const meta::Table table = data.read(of_table.columns(), page.notes());
  const std::vector<meta::Evaluation> evaluations =
      of_table.evaluate(table, flags.seed, flags.job.run(page.notes()), options);
  flags.scores.print(evaluations);
  page.write(
      [&](const auto& context) { return tanml::report::evaluation_page(table, evaluations, context); });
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
  command.option("--known", flags.known, "Also score with so many known rows of each task, such as 0,1,2,5")
      .value_name("K,...");
  flags.scores.add_to(command);
  add_report_flag(command, flags.report);
}

}  // namespace tanml::apps
