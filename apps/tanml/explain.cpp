#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "commands.hpp"
#include "common/json_output.hpp"
#include "common/text_table.hpp"
#include "jobs/model_job.hpp"

namespace tanml::apps {
namespace {

struct ExplainFlags {
  ModelJobFlags job;
  std::size_t neighbours = 3;
  bool json = false;
};

Json explanation_json(const meta::Explanation& explanation) {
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
  return {{"target", explanation.target}, {"tasks", tasks}};
}

std::string explanation_text(meta::Explanation explanation) {
  std::ranges::stable_sort(explanation.tasks, std::greater(), &meta::TaskExplanation::outlier_score);
  std::vector<TextRow> rows{
      {"task", "nearest training tasks (distance)", "rows", "outlier score", "percentile"}};
  for (const meta::TaskExplanation& task : explanation.tasks) {
    std::vector<std::string> nearest;
    for (const meta::Neighbour& neighbour : task.nearest) {
      nearest.push_back(fmt::format("{} ({:.3g})", neighbour.name, neighbour.distance));
    }
    rows.push_back({task.name, fmt::to_string(fmt::join(nearest, ", ")), fmt::to_string(task.rows),
                    fmt::format("{:.2f}", task.outlier_score), fmt::format("{:.0f}", task.percentile)});
  }
  return fmt::format(
      "{}\ndistance: the typical gap between two tasks' predictions of {:?}.\n"
      "outlier score: 1 for the median training task. percentile: the share of training tasks that score "
      "lower.\n",
      text_table(rows, 2), explanation.target);
}

void explain(const ExplainFlags& flags) {
  const meta::Model model = meta::Model::load(flags.job.model);
  const meta::Table table = flags.job.data.read(model.columns());
  print_by_target(model.explain(table, flags.neighbours, flags.job.run()), flags.json, explanation_json,
                  explanation_text);
}

}  // namespace

void add_explain_command(Command& program) {
  Command command =
      program.subcommand({.name = "explain",
                          .summary = "Give each task's nearest training tasks, and an outlier score",
                          .example = "tanml explain visits.safetensors new-patients.csv"});
  auto& flags = command.on_run(explain);
  flags.job.add_to(command);
  command.option("--neighbours", flags.neighbours, "How many training tasks to name for each")
      .within(1, 1000);
  command.flag("--json", flags.json, "Print JSON");
}

}  // namespace tanml::apps
