#include "commands.hpp"

void tanml::apps::bo::add_acquisition_flags(Command& command, kernels::OptimizerOptions& options) {
  using enum kernels::Acquisition;
  command.choice("--acquisition", options.acquisition,
                 {{"ei", expected_improvement}, {"ucb", upper_confidence_bound}},
                 "Expected improvement, or the upper confidence bound [ei]");
  command.option("--kappa", options.kappa, "ucb: the standard deviations from the mean to the bound")
      .within(0, 100);
}

int main(int argc, char** argv) {
  using namespace tanml::apps;
  Program program(
      {.name = "tanml-bo",
       .summary = "Bayesian optimisation of an expensive experiment, guided by earlier ones.",
       .example = "tanml-bo suggest --history runs.csv --target yield --maximize --bound heat=20:90"});
  bo::add_suggest_command(program);
  bo::add_benchmark_command(program);
  return program.run(argc, argv);
}
