// Experiment 2 of the TANML paper, with the values of its appendix D.
#include <fmt/format.h>

#include "datasets/synthetic.hpp"
#include "experiments/baselines.hpp"
#include "experiments/methods.hpp"
#include "experiments/points.hpp"
#include "experiments/runner/runner.hpp"
#include "experiments/sine/finn.hpp"

namespace tanml::apps::experiments {
namespace {

ResultTable make_table(const std::string& name, SineFamily family, const std::string& title,
                       const std::vector<std::vector<double>>& published) {
  const PaperRecipe paper = appendix_d(meta::make_mlp({.widths = {1, 8, 8, 1}}));
  ResultTable table{.name = name, .title = title, .rows = paper.rows(published)};
  for (const Method& method : {default_recipe(synthetic_columns(1)), paper.without_adaptation(),
                               fit_per_task(true), mixed_model()}) {
    table.rows.push_back({method});
  }
  for (const double outliers : {0.1, 0.2}) {
    for (const std::size_t tasks : {256, 512}) {
      const auto draw = [=](std::uint64_t seed) {
        constexpr std::size_t test_tasks = 100;
        const auto drawn =
            sine_tasks({.tasks = test_tasks + tasks, .family = family, .outliers = outliers, .seed = seed});
        return Draw{.training = halved(std::span(drawn).last(tasks)),
                    .test = halved(std::span(drawn).first(test_tasks))};
      };
      table.settings.push_back({fmt::format("{}, {:.0f} %, T = {}", name, 100 * outliers, tasks), draw});
    }
  }
  return table;
}

Experiment describe(std::size_t finn_tests) {
  return {.title = "Sinusoids with outlier tasks",
          .description =
              "In table 2, x is uniform on [−1, 1], and a task has 4 support and 4 query points. 10 % or 20 "
              "% of the T training tasks and of the 100 test tasks are straight lines.",
          .full = {100, 60'000},
          .quick = {2, 2000},
          .tables = {make_table("2a", SineFamily::amplitude, "Table 2a: y = A sin x",
                                {{0.83, 0.77, 0.75, 0.74},
                                 {0.92, 1.04, 0.81, 0.93},
                                 {0.4, 0.41, 0.38, 0.38},
                                 {0.37, 0.35, 0.3, 0.26}}),
                     make_table("2b", SineFamily::frequency, "Table 2b: y = sin ωx",
                                {{0.89, 0.81, 0.83, 0.76},
                                 {1.5, 0.92, 1.06, 0.93},
                                 {0.76, 0.6, 0.73, 0.58},
                                 {0.44, 0.38, 0.47, 0.33}}),
                     finn_table(finn_tests)}};
}

}  // namespace
}  // namespace tanml::apps::experiments

int main(int argc, char** argv) {
  using namespace tanml::apps;
  Program program(
      {.name = "tanml-sine",
       .summary =
           "Reruns the TANML paper's experiment on sinusoids: its table 2, and the benchmark of Finn et al.",
       .example = "tanml-sine --tables 2a --runs 5 --report sine.html"});
  std::size_t tests = 4000;
  program.option("--test-tasks", tests, "In each run of the table finn").within(1, 100'000);
  experiments::run_experiment(program, "tanml-sine", [&] { return experiments::describe(tests); });
  return program.run(argc, argv);
}
