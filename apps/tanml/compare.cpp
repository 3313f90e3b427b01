#include <fmt/format.h>

#include "commands.hpp"
#include "common/device.hpp"
#include "common/output.hpp"
#include "common/table_flags.hpp"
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

void compare(const CompareFlags& flags) {
  const std::vector<meta::Entrant> entrants =
      blaming_flags([&] { return meta::algorithm_entrants(flags.settings); });
  if (!flags.report.empty()) {
    check_distinct(flags.report, flags.data.path);
    check_writable(flags.report);
  }
  const meta::Table table = flags.data.read(flags.columns.columns());
  const std::vector<meta::Ranking> rankings =
      cross_validate(table, entrants, flags.folds,
                     {.device = flags.device.open(), .progress = show_progress(), .note = note});
  print_by_target(rankings, flags.json, ranking_json, ranking_text);
  if (flags.report.empty()) return;
  ranking_page(rankings, entrants, flags.data.path == "-" ? "standard input" : flags.data.path)
      .save(flags.report);
  note(fmt::format("Wrote the report to {}.", flags.report));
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
  flags.columns.add_to(command);
  command.option("--folds", flags.folds, "How many parts the tasks are dealt into").within(2, 100);
  command.option("--report", flags.report, "Where to write the result as an HTML page").value_name("FILE");
  command.flag("--json", flags.json, "Print JSON");
  flags.device.add_to(command);
  add_setting_flags(command, flags.settings);
}

}  // namespace tanml::apps
