#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "commands.hpp"
#include "common/device.hpp"
#include "common/output.hpp"
#include "common/progress.hpp"
#include "common/table_flags.hpp"
#include "json_output.hpp"
#include "ranking_report.hpp"
#include "setting_flags.hpp"

namespace tanml::apps {
namespace {

struct CompareFlags {
  DataFlags data;
  ColumnFlags columns;
  meta::Settings settings;
  DeviceFlags device;
  std::size_t folds = 5;
  std::string report;
  bool json = false;
};

/// Each algorithm takes those of the settings that it can. One that none can take is a fault.
std::vector<Entrant> make_entrants(const meta::Settings& chosen) {
  std::vector<Entrant> entrants;
  for (const std::string& name : meta::algorithm_names()) {
    meta::Settings settings{.recipe = chosen.recipe};
    settings.set("algorithm", name);
    if (!chosen.algorithm || chosen.algorithm == settings.algorithm) entrants.push_back({name, settings});
  }
  for (const auto& [name, value] : chosen.entries()) {
    std::size_t refusals = 0;
    for (Entrant& entrant : entrants) {
      meta::Settings settings = entrant.settings;
      settings.set(name, value);
      try {
        complete_or_refuse(settings);
        entrant.settings = settings;
      } catch (const UsageError&) {
        // A value that is impossible says so to an algorithm that has the setting, and not to the others.
        const auto own = entrant.settings.completed().entries();
        const auto is_named = [&wanted = name](const auto& entry) { return entry.first == wanted; };
        if (++refusals == entrants.size() || std::any_of(own.begin(), own.end(), is_named)) throw;
      }
    }
  }
  for (Entrant& entrant : entrants) entrant.settings = entrant.settings.completed();
  return entrants;
}

Json interval_json(double value, double lower, double upper) {
  return {{"value", value}, {"lower", lower}, {"upper", upper}};
}

Json ranking_json(const Ranking& ranking) {
  Json methods = Json::array();
  for (const Contender& contender : ranking.contenders) {
    const ShownError error = shown_error(ranking, contender);
    const Estimate& excess = contender.excess;
    methods.push_back(
        {{"name", contender.name},
         {"baseline", contender.baseline},
         {ranking.classes ? "brier" : "rmse", interval_json(error.value, error.lower, error.upper)},
         {"excess", interval_json(excess.mean, excess.lower(), excess.upper())},
         {"beaten", contender.beaten()}});
    if (ranking.classes) methods.back()["accuracy"] = estimate_mean(contender.task_accuracies).mean;
  }
  Json failures = Json::object();
  for (const Failure& failure : ranking.failures) failures[failure.algorithm] = failure.cause;
  return {{"target", ranking.target}, {"tasks", ranking.tasks.size()},
          {"folds", ranking.folds},   {"winner", ranking.contenders.front().name},
          {"methods", methods},       {"failures", failures}};
}

void save_report(const std::vector<Ranking>& rankings, const std::vector<Entrant>& entrants,
                 const CompareFlags& flags) {
  report::Page page("Comparison on " + (flags.data.path == "-" ? "standard input" : flags.data.path));
  for (const Ranking& ranking : rankings) add_ranking(ranking, page);
  page.heading("Settings");
  for (const Entrant& entrant : entrants) {
    std::vector<std::string> settings;
    for (const auto& [name, value] : entrant.settings.entries())
      settings.push_back(fmt::format("{} {}", name, value));
    page.subheading(entrant.name);
    page.paragraph(fmt::to_string(fmt::join(settings, "; ")));
  }
  page.save(flags.report);
  note(fmt::format("Wrote the report to {}.", flags.report));
}

std::vector<Ranking> rank_with_progress(const std::vector<Entrant>& entrants, const CompareFlags& flags) {
  const meta::Table table = flags.data.read(flags.columns.columns());
  ProgressBar bar;
  const auto show = [&](const meta::Progress& progress) {
    bar.update(progress.iteration, progress.iterations);
    return true;
  };
  return cross_validate(table, entrants, flags.folds,
                        {.device = flags.device.open(), .progress = show, .note = note});
}

void compare(const CompareFlags& flags) {
  const std::vector<Entrant> entrants = make_entrants(flags.settings);
  if (!flags.report.empty()) {
    check_distinct(flags.report, flags.data.path);
    check_writable(flags.report);
  }
  const std::vector<Ranking> rankings = rank_with_progress(entrants, flags);
  print_by_target(rankings, flags.json, ranking_json, ranking_text);
  if (!flags.report.empty()) save_report(rankings, entrants, flags);
}

}  // namespace

void add_compare_command(Command& program) {
  const auto flags = std::make_shared<CompareFlags>();
  Command command = program.subcommand(
      {.name = "compare",
       .summary = "Cross-validate the algorithms and the baselines over tasks, and name the winner",
       .example =
           "tanml compare visits.csv --task patient --order minute --target value --report visits.html"});
  flags->data.add_to(command, "A table with a row for each observation");
  flags->columns.add_to(command);
  command.option("--folds", flags->folds, "How many parts the tasks are dealt into").within(2, 100);
  command.option("--report", flags->report, "Where to write the result as an HTML page").value_name("FILE");
  command.flag("--json", flags->json, "Print JSON");
  flags->device.add_to(command);
  add_setting_flags(command, flags->settings);
  command.on_run([flags] { compare(*flags); });
}

}  // namespace tanml::apps
