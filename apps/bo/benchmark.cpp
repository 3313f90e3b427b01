#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <iostream>

#include "commands.hpp"
#include "common/device.hpp"
#include "common/output.hpp"
#include "common/progress.hpp"
#include "results.hpp"
#include "tanml/autodiff/random.hpp"

namespace tanml::apps::bo {
namespace {

using kernels::CovarianceChoice;
using Names = std::vector<std::string>;

const Names method_names{"random", "plain", "tuned", "no-trend", "default"};

template <class List>
Names names_of(const List& list) {
  Names names;
  for (const auto& entry : list) names.emplace_back(entry.name);
  return names;
}

/// Nothing named means everything.
bool is_chosen(std::string_view name, const Names& chosen) {
  return chosen.empty() || std::ranges::count(chosen, name) > 0;
}

struct BenchmarkFlags {
  Names functions;
  Names scenarios;
  Names methods;
  std::size_t runs = 20;
  std::size_t steps = 40;
  std::size_t auxiliary_points = 50;
  std::size_t seed = 0;
  std::size_t threads = 0;
  bool json = false;
  std::string report;
  kernels::OptimizerOptions options;
};

void run_method(const std::string& method, const BenchmarkFlags& flags, Trial& trial) {
  const Problem& problem = trial.problem;
  const double half_width = problem.function.half_width;
  kernels::OptimizerOptions options = flags.options;
  options.bounds.assign(2, {-half_width, half_width});
  options.seed = trial.seed;
  options.trend = method != "no-trend";
  if (method == "tuned") options.covariance = CovarianceChoice::tuned;
  if (method != "random" && method != "plain") options.auxiliary = problem.auxiliary;
  kernels::Optimizer optimizer(options);
  if (const auto tuning = optimizer.tuning()) trial.flat = tuning->flat;

  double regret = 1;
  const auto evaluate = [&](std::span<const double> point) {
    optimizer.tell(point, problem(point));
    regret = std::clamp(problem(point), 0.0, regret);
  };
  for (const Point& start : problem.starts) evaluate(start);
  Curve& curve = trial.curves.emplace_back(1, regret);
  autodiff::Random random(trial.seed);
  for (std::size_t step = 0; step < flags.steps; ++step) {
    if (method == "random") {
      evaluate(Point{random.uniform(-half_width, half_width), random.uniform(-half_width, half_width)});
    } else {
      evaluate(optimizer.ask().point);
    }
    curve.push_back(regret);
  }
}

/// With every trial set up, and none run.
Results plan(const BenchmarkFlags& flags) {
  Results results{.steps = flags.steps};
  std::ranges::copy_if(method_names, std::back_inserter(results.methods),
                       [&](const std::string& name) { return is_chosen(name, flags.methods); });
  results.protocol = fmt::format(
      "Seeds {} to {}, each with 2 random starts and {} auxiliary points, by {}. Regret is the least value "
      "found, with the function scaled to go from 0 to 1 in its domain.",
      flags.seed, flags.seed + flags.runs - 1, flags.auxiliary_points,
      flags.options.acquisition == kernels::Acquisition::expected_improvement ? "expected improvement"
                                                                              : "the confidence bound");

  for (const ScenarioName& scenario : scenarios) {
    if (!is_chosen(scenario.name, flags.scenarios)) continue;
    Section& section = results.sections.emplace_back(Section{scenario});
    for (const TestFunction& function : test_functions()) {
      // The counter-examples are about related data that cannot help, so unrelated data adds nothing.
      const bool pointless =
          function.counter_example && scenario.kind == Scenario::irrelevant && flags.functions.empty();
      if (pointless || !is_chosen(function.name, flags.functions)) continue;
      Series& series = section.series.emplace_back(Series{function});
      for (std::size_t run = 0; run < flags.runs; ++run) {
        series.trials.push_back(
            {flags.seed + run, Problem(function, scenario.kind, flags.seed + run, flags.auxiliary_points)});
      }
    }
  }
  return results;
}

void run_trials(const BenchmarkFlags& flags, Results& results) {
  std::vector<Trial*> trials;
  for (Section& section : results.sections) {
    for (Series& series : section.series) {
      for (Trial& trial : series.trials) trials.push_back(&trial);
    }
  }
  ProgressBar bar;
  std::size_t done = 0;
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(static_cast <int>(thread_count(flags.threads)))
  for (Trial* trial : trials) {
    try {
      for (const std::string& method : results.methods) run_method(method, flags, *trial);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
#pragma omp critical
    bar.update(++done, trials.size(), trial->problem.function.title);
  }
  if (failure) std::rethrow_exception(failure);
}

void benchmark(const BenchmarkFlags& flags) {
  if (!flags.report.empty()) check_writable(flags.report);
  Results results = plan(flags);
  run_trials(flags, results);
  std::cout << (flags.json ? results.json() : results.text());
  if (flags.report.empty()) return;
  results.page().save(flags.report);
  note(fmt::format("Wrote the report to {}.", flags.report));
}

}  // namespace

void add_benchmark_command(Command& program) {
  Command command =
      program.subcommand({.name = "benchmark",
                          .summary = "Compare the covariances, and random search, on test functions",
                          .example = "tanml-bo benchmark --runs 5 --methods plain,default --report bo.html"});
  auto& flags = command.on_run(benchmark);
  command.option("--functions", flags.functions, "Separated by commas [all]")
      .one_of(names_of(test_functions()));
  command.option("--scenarios", flags.scenarios, "Separated by commas [all]").one_of(names_of(scenarios));
  command.option("--methods", flags.methods, "Separated by commas [all]").one_of(method_names);
  command.option("--runs", flags.runs, "How many seeds").within(1, 1000);
  command.option("--seed", flags.seed, "The first of them").within(0, 1e15);
  command.option("--steps", flags.steps, "How many suggestions follow the two random starts").within(1, 500);
  command.option("--auxiliary-points", flags.auxiliary_points, "How many there are")
      .within(0, kernels::Optimizer::max_auxiliary_points);
  add_acquisition_flags(command, flags.options);
  add_threads_flag(command, flags.threads);
  command.flag("--json", flags.json, "Print every trial as JSON, in place of the tables");
  command.option("--report", flags.report, "Write a page with the tables and the regret curves")
      .value_name("FILE.html");
}

}  // namespace tanml::apps::bo
