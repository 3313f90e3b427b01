#include "commands.hpp"
#include "common/device.hpp"
#include "common/table_flags.hpp"
#include "jobs/report_job.hpp"
#include "results/rankings.hpp"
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

void compare(const CompareFlags& flags) {
  const std::vector<meta::Entrant> entrants =
      blaming_flags([&] { return meta::algorithm_entrants(flags.settings); });
  const ReportJob page(flags.report, flags.data);
  const meta::Table table = flags.data.read(flags.columns.columns());
  const std::vector<meta::Ranking> rankings =
      cross_validate(table, entrants, flags.folds,
                     with_one_bar(meta::RunOptions{.device = flags.device.open(), .note = note}));
  print_by_target(rankings, flags.json, ranking_json, ranking_text);
  page.write([&](const auto& context) { return ranking_page(rankings, entrants, context.source).html(); });
}

}  // namespace

void add_compare_command(Command& program) {
  Command command = program.subcommand(
      {.name = "compare",
       .summary = "Cross-validate the algorithms and the baselines over tasks, and name the winner",
       .example =
           "tanml compare visits.csv --task patient --order minute --target value --report visits.html"});
  auto& flags = command.on_run(compare);
  flags.data.add_to(command, "A table with a row for each observation");
  flags.data.add_wide_to(command);
  flags.columns.add_to(command);
  command.option("--folds", flags.folds, "How many parts the tasks are dealt into").within(2, 100);
  add_report_flag(command, flags.report);
  command.flag("--json", flags.json, "Print JSON");
  flags.device.add_to(command);
  add_setting_flags(command, flags.settings);
}

}  // namespace tanml::apps
