#include <fmt/format.h>

#include <cstdio>

#include "common/device.hpp"
#include "common/output.hpp"
#include "common/progress.hpp"
#include "gradcheck/op_cases.hpp"
#include "gradcheck/results.hpp"

namespace tanml::apps::gradcheck {
namespace {

struct Flags {
  std::vector<std::size_t> parameters{10, 100, 1000, 10000};
  std::size_t grow_to = 5000;
  double tolerance = 1e-6;
  bool json = false;
  std::string report;
  DeviceFlags device;
};

/// Prints each table as soon as it is known, unless JSON is wanted.
Results run_checks(const Flags& flags) {
  const auto show = [&](const TitledTable& table) {
    if (flags.json) return;
    fmt::print("{}\n\n{}\n", table.title, text_table(table.rows));
    std::fflush(stdout);
  };
  const autodiff::Device device = flags.device.open();
  Results results{.device = device.description(), .tolerance = flags.tolerance};

  for (const OpCase& example : op_cases()) {
    results.operations.push_back(
        {example.name, autodiff::check_derivatives(example.function, example.arguments, {.device = device})});
  }
  show(operations_table(results));
  results.algorithms = check_algorithms(flags.tolerance, device);
  show(algorithms_table(results));
  for (const std::size_t size : flags.parameters)
    results.closed_form.push_back(check_against_closed_form(size, device));
  show(closed_form_table(results));
  results.sweep = sweep_steps(device);
  show(sweep_table(results));
  results.growth = check_growth(flags.grow_to, flags.tolerance, device);
  if (!results.growth.empty()) show(growth_table(results));
  return results;
}

void run(const Flags& flags) {
  if (!flags.report.empty()) check_writable(flags.report);
  const Results results = run_checks(flags);
  if (flags.json) fmt::print("{}", json_text(results));
  if (!flags.report.empty()) {
    report_page(results).save(flags.report);
    note(fmt::format("Wrote the report to {}.", flags.report));
  }
  if (const auto failure = results.failure()) throw Error(*failure);
  if (!flags.json) fmt::print("{}\n", results.conclusion());
}

}  // namespace
}  // namespace tanml::apps::gradcheck

int main(int argc, char** argv) {
  using namespace tanml::apps;
  Program program({.name = "tanml-gradcheck",
                   .summary = "Compares autodiff with finite differences for every operation and algorithm.",
                   .example = "tanml-gradcheck --parameters 10,100 --report gradcheck.html"});
  auto& flags = program.on_run(gradcheck::run);
  program.option("--parameters", flags.parameters, "The sizes at which both are compared with a closed form")
      .within(1, 100'000);
  program
      .option("--grow-to", flags.grow_to,
              "Widen each algorithm's network up to so many parameters; 0 skips it")
      .within(0, 100'000);
  program.option("--tolerance", flags.tolerance, "Fail if an error is above this").within(0, 1);
  program.flag("--json", flags.json, "Print every result as JSON, in place of the tables");
  program.option("--report", flags.report, "Write a page with the tables and their plots")
      .value_name("FILE.html");
  flags.device.add_to(program);
  return program.run(argc, argv);
}
