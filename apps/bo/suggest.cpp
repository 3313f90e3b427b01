#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iostream>
#include <sstream>

#include "advice.hpp"
#include "commands.hpp"
#include "common/device.hpp"
#include "common/output.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::apps::bo {
namespace {

using kernels::CovarianceChoice, kernels::Optimizer;

struct SuggestFlags {
  std::string history;
  std::string target;
  Settings settings;
  std::vector<std::string> auxiliary;
  std::string auxiliary_target;
  std::string auxiliary_task;
  std::size_t count = 1;
  std::string report;
  DataFlags tables;
  kernels::OptimizerOptions options;
};

void check_flags(const SuggestFlags& flags) {
  check_settings(flags.settings, flags.target);
  if (flags.options.covariance == CovarianceChoice::tuned && flags.auxiliary.empty())
    throw UsageError("--covariance tuned needs --auxiliary");
  if (flags.options.acquisition == kernels::Acquisition::expected_improvement &&
      flags.options.kappa != kernels::OptimizerOptions().kappa)
    note("--kappa has no effect without --acquisition ucb.");
  if (flags.report.empty()) return;
  check_distinct(flags.report, flags.history);
  for (const std::string& path : flags.auxiliary) check_distinct(flags.report, path);
  check_writable(flags.report);
}

Optimizer optimizer_for(const Advice& advice, kernels::OptimizerOptions options) {
  options.threads = thread_count(options.threads);
  for (const Setting& setting : advice.settings) {
    options.bounds.push_back(setting.bound);
    options.kinds.push_back(setting.kind);
  }
  for (const Experiment& experiment : advice.earlier) {
    std::vector<double> x;
    std::vector<double> y;
    for (const Run& run : experiment.finished) {
      x.insert(x.end(), run.point.begin(), run.point.end());
      y.push_back(run.value);
    }
    options.experiments.push_back({.x = {{y.size(), advice.settings.size()}, x}, .y = y});
  }
  Optimizer optimizer(options);
  for (const Run& run : advice.history.finished) optimizer.tell(run.point, run.value);
  for (const Run& run : advice.history.pending) optimizer.tell_pending(run.point);
  return optimizer;
}

void suggest(const SuggestFlags& flags) {
  check_flags(flags);
  const std::string& earlier_target = flags.auxiliary_target.empty() ? flags.target : flags.auxiliary_target;
  Advice advice{.settings = flags.settings,
                .target = flags.target,
                .maximize = flags.options.maximize,
                .history = RunReader{flags.settings, flags.target, flags.tables}.history(flags.history),
                .earlier = RunReader{flags.settings, earlier_target, flags.tables}.earlier(
                    flags.auxiliary, flags.auxiliary_task)};
  const Optimizer optimizer = optimizer_for(advice, flags.options);
  advice.batch = optimizer.ask_batch(flags.count);
  advice.review = optimizer.review();

  for (const std::string& sentence : advice.notes()) note(sentence);
  for (TextRow row : advice.next_runs()) {
    for (std::string& cell : row) cell = meta::csv_field(cell);
    std::cout << fmt::format("{}\n", fmt::join(row, ","));
  }
  if (flags.report.empty()) return;
  advice.page(optimizer).save(flags.report);
  note(fmt::format("Wrote the report to {}.", flags.report));
}

void add_setting_flags(Command& command, Settings& settings) {
  const auto add_bounds = [&settings](const std::string& list) {
    std::istringstream bounds(list);
    for (std::string text; std::getline(bounds, text, ',');) settings.push_back(Setting::from_bound(text));
  };
  const auto add_choice = [&settings](const std::string& text) {
    settings.push_back(Setting::from_choice(text));
  };
  command
      .repeated("--bound", add_bounds,
                "A number to choose, and its range; int:LO:HI for a whole one, log:LO:HI to go by ratios")
      .value_name("NAME=LO:HI");
  command.repeated("--choice", add_choice, "A setting to choose, and its options").value_name("NAME=A,B,...");
}

void add_auxiliary_flags(Command& command, SuggestFlags& flags) {
  const Option auxiliary =
      command
          .files("--auxiliary", flags.auxiliary, "A table of an earlier experiment's runs; may be repeated")
          .value_name("FILE");
  command.option("--auxiliary-target", flags.auxiliary_target, "Its target, if that has another name")
      .value_name("COL")
      .needs(auxiliary);
  command.option("--auxiliary-task", flags.auxiliary_task, "Its column that tells several experiments apart")
      .value_name("COL")
      .needs(auxiliary);
  using enum CovarianceChoice;
  command.choice("--covariance", flags.options.covariance,
                 {{"weighed", weighed}, {"plain", plain}, {"tuned", tuned}},
                 "weighed is plain and tuned together, by the evidence [weighed]");
  const auto no_trend = [&flags] { flags.options.trend = false; };
  command.flag("--no-trend", no_trend, "weighed: do not consider that the target follows the auxiliary one");
}

}  // namespace

void add_suggest_command(Command& program) {
  Command command = program.subcommand(
      {.name = "suggest",
       .summary = "Print the next runs to try, as CSV",
       .example = "tanml-bo suggest --history runs.csv --target yield --maximize --count 4 \\\n"
                  "  --bound heat=20:90 --bound passes=int:1:8 --choice solvent=water,ethanol"});
  auto& flags = command.on_run(suggest);
  command
      .option(
          "--history", flags.history,
          "A table of the runs so far; the target is empty for a failed run, and pending for one under way")
      .value_name("FILE")
      .required();
  command.option("--target", flags.target, "The column to minimise").value_name("COL").required();
  command.flag("--maximize", flags.options.maximize, "Look for the largest target, not the smallest");
  add_setting_flags(command, flags.settings);
  command.option("--count", flags.count, "How many different runs to suggest")
      .within(1, Optimizer::max_batch);
  add_auxiliary_flags(command, flags);
  command
      .option("--report", flags.report,
              "Write a page on the best run, the settings and the earlier experiments")
      .value_name("FILE.html");
  add_acquisition_flags(command, flags.options);
  command.option("--seed", flags.options.seed, "Decides every random draw");
  add_threads_flag(command, flags.options.threads);
  flags.tables.add_conventions_to(command);
}

}  // namespace tanml::apps::bo
