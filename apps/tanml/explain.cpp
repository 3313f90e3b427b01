#include "commands.hpp"
#include "jobs/model_job.hpp"
#include "jobs/report_job.hpp"
#include "results/explanations.hpp"

namespace tanml::apps {
namespace {

struct ExplainFlags {
  ModelJobFlags job;
  std::size_t neighbours = 3;
  bool effects = false;
  bool json = false;
  std::string report;
};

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
