#include "experiments/runner/runner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>

#include "common/output.hpp"
#include "common/progress.hpp"
#include "experiments/runner/jobs.hpp"

namespace tanml::apps::experiments {
namespace {

struct Flags {
  bool full = false;
  Protocol protocol;
  std::size_t seed = 0;
  std::vector<std::string> tables;
  bool json = false;
  std::string report;
  std::string journal;
  DeviceFlags device;
};

void keep_tables(Experiment& experiment, const std::vector<std::string>& wanted) {
  std::vector<std::string> names;
  for (const ResultTable& table : experiment.tables) names.push_back(table.name);
  for (const std::string& name : wanted) {
    if (std::ranges::count(names, name) > 0) continue;
    throw UsageError(fmt::format("--tables: {:?} is not one of {}", name, fmt::join(names, ", ")));
  }
  std::erase_if(experiment.tables, [&](const ResultTable& table) {
    return !wanted.empty() && std::ranges::count(wanted, table.name) == 0;
  });
}

void run(const std::string& name, const std::function<Experiment()>& describe, const Flags& flags) {
  const Cluster cluster;
  const std::string journal = flags.journal.empty() ? name + ".journal" : flags.journal;
  if (cluster.leads() && !flags.report.empty()) {
    check_writable(flags.report);
    check_distinct(flags.report, journal);
  }
  flags.device.open();  // A device that is not there is refused before any data is read.

  Results results{.experiment = describe(), .seed = flags.seed};
  keep_tables(results.experiment, flags.tables);
  results.protocol = flags.full ? results.experiment.full : results.experiment.quick;
  if (flags.protocol.runs > 0) results.protocol.runs = flags.protocol.runs;
  if (flags.protocol.iterations > 0) results.protocol.iterations = flags.protocol.iterations;
  if (cluster.leads()) note(fmt::format("If this is stopped, the same command goes on from {}.", journal));
  run_jobs(results, journal, flags.device, cluster);
  if (!cluster.leads()) return;

  std::cout << (flags.json ? results.json() : results.text()) << std::flush;
  if (!flags.report.empty()) {
    results.page().save(flags.report);
    note(fmt::format("Wrote the report to {}.", flags.report));
  }
  if (flags.journal.empty() && std::cout) std::filesystem::remove(journal);
}

}  // namespace

void run_experiment(Command& program, const std::string& name, std::function<Experiment()> describe) {
  const auto flags = std::make_shared<Flags>();
  program.flag("--full", flags->full,
               "Follow the paper's protocol, in place of one that takes under 3 minutes");
  program.option("--runs", flags->protocol.runs, "Runs for each cell; 0 leaves it to the protocol")
      .within(0, 10'000);
  program.option("--iterations", flags->protocol.iterations, "The most in a run; 0 leaves it to the protocol")
      .within(0, 16'000'000);
  program.option("--seed", flags->seed, "Of the first run; each further run takes the next");
  program.option("--tables", flags->tables, "Only these tables").value_name("NAME,...");
  program.flag("--json", flags->json, "Print JSON");
  program.option("--report", flags->report, "Also write an HTML page with plots").value_name("FILE");
  program
      .option("--journal", flags->journal,
              fmt::format("Keep finished runs here for good, not in {}.journal until the end", name))
      .value_name("FILE");
  flags->device.add_to(program);
  program.on_run([name, describe = std::move(describe), flags] { run(name, describe, *flags); });
}

}  // namespace tanml::apps::experiments
