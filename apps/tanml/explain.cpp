#include <fmt/format.h>

#include "commands.hpp"
#include "common/json_output.hpp"
#include "jobs/model_job.hpp"
#include "jobs/report_job.hpp"
#include "report/pages/score_tables.hpp"

namespace tanml::apps {
namespace {

struct ExplainFlags {
  ModelJobFlags job;
  std::size_t neighbours = 3;
  bool effects = false;
  bool json = false;
  std::string report;
};

Json effect_json(const meta::Effect& effect, const std::vector<std::string>& classes) {
  Json entry = {{"feature", effect.feature},
                {"label", effect.label},
                {"importance", effect.importance},
                {"without_rows", effect.without_rows}};
  entry["values"] = effect.x.empty() || effect.dated ? Json(effect.values) : Json(effect.x);
  if (classes.empty()) entry["predictions"] = effect.means.front();
  for (std::size_t i = 0; i < classes.size(); ++i) entry["probabilities"][classes[i]] = effect.means[i];
  return entry;
}

Json explanation_json(const meta::Model& model, bool effects, const meta::Explanation& explanation) {
  Json tasks = Json::array();
  for (const meta::TaskExplanation& task : explanation.tasks) {
    Json nearest = Json::array();
    for (const meta::Neighbour& neighbour : task.nearest) {
      nearest.push_back({{"task", neighbour.name}, {"distance", neighbour.distance}});
    }
    tasks.push_back({{"task", task.name},
                     {"rows", task.rows},
                     {"outlier_score", task.outlier_score},
                     {"percentile", task.percentile},
                     {"nearest", nearest}});
  }
  Json whole = {{"target", explanation.target}, {"tasks", tasks}};
  if (effects) whole["effects"] = Json::array();
  for (const meta::Effect& effect : explanation.effects)
    whole["effects"].push_back(effect_json(effect, model.categories(explanation.target)));
  return whole;
}

std::string explanation_text(const meta::Model& model, bool effects, const meta::Explanation& explanation) {
  std::string text = fmt::format(
      "{}\ndistance: the typical gap between two tasks' predictions of {:?}.\n"
      "outlier score: 1 for the median training task. percentile: the share of training tasks that score "
      "lower.\n",
      text_table(report::outlier_rows(explanation), 2), explanation.target);
  if (!effects) return text;
  return text + fmt::format(
                    "\n{}\nimportance: the typical change that the feature makes to a prediction. It "
                    "describes the model, and shows no cause.\n"
                    "known rows: those that the model had. Time, and what is constant in a task, are tried "
                    "with none.\n",
                    text_table(report::effect_rows(explanation, model.categories(explanation.target)), 2));
}

void explain(const ExplainFlags& flags) {
  ReportJob page(flags.report, flags.job.data, flags.job.model);
  const meta::Model model = meta::Model::load(flags.job.model);
  const meta::Table table = flags.job.data.read(model.columns(), page.notes());
  const std::vector<meta::Explanation> explanations =
      model.explain(table, flags.neighbours, flags.job.run(page.notes()), {.effects = flags.effects});
  print_by_target(explanations, flags.json, std::bind_front(explanation_json, model, flags.effects),
                  std::bind_front(explanation_text, model, flags.effects));
  page.write([&](const auto& context) {
    return tanml::report::explanation_page(model, table, explanations, context);
  });
}

}  // namespace

void add_explain_command(Command& program) {
  Command command = program.subcommand(
      {.name = "explain",
       .summary = "Give each task's nearest training tasks and an outlier score, and each feature's effect",
       .example = "tanml explain visits.safetensors new-patients.csv"});
  auto& flags = command.on_run(explain);
  flags.job.add_to(command);
  command.option("--neighbours", flags.neighbours, "How many training tasks to name for each")
      .within(1, 1000);
  command.flag("--effects", flags.effects, "Also say how much each feature matters, and how");
  command.flag("--json", flags.json, "Print JSON");
  add_report_flag(command, flags.report);
}

}  // namespace tanml::apps
