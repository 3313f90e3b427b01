// Experiment 1 of the TANML paper, with the values of its appendix D.
#include <fmt/format.h>

#include "datasets/synthetic.hpp"
#include "experiments/baselines.hpp"
#include "experiments/linear/gaussian_choices.hpp"
#include "experiments/methods.hpp"
#include "experiments/points.hpp"
#include "experiments/runner/runner.hpp"

namespace tanml::apps::experiments {
namespace {

constexpr std::size_t dimensions = 16;

Setting setting(std::size_t tasks, double variance) {
  const std::string name =
      fmt::format("T = {}{}", tasks, variance == 1 ? "" : fmt::format(", var β = {}", variance));
  return {name, [=](std::uint64_t seed) {
            constexpr std::size_t held_out = 64;
            const auto drawn =
                linear_tasks({.tasks = 2 * held_out + tasks, .variance = variance, .seed = seed});
            return Draw{.training = halved(std::span(drawn).last(tasks)),
                        .validation = halved(std::span(drawn).subspan(held_out, held_out)),
                        .test = halved(std::span(drawn).first(held_out))};
          }};
}

/// A method under each combination of the choices that the paper leaves open.
void add_choices(const std::string& name, const Training& plain, const std::vector<double>& published,
                 std::vector<Row>& rows) {
  for (unsigned choices = 0; choices < (plain.compares_tasks ? 8U : 4U); ++choices) {
    const bool from_zero = (choices & 4) != 0;
    Training training = plain;
    training.stops_early = (choices & 1) != 0;
    if ((choices & 2) != 0) training.learner.reduction = meta::Reduction::sum;
    const std::string label =
        fmt::format("{}{}{}{}", name, from_zero ? ", Ψ = 0" : "", (choices & 2) != 0 ? ", sum" : "",
                    training.stops_early ? ", stopped" : "");
    const auto train = [=](const Trial& trial) {
      Training own = training;
      if (from_zero)
        own.options.initial["psi.0"] = meta::Tensor::full({trial.tasks.training.size(), dimensions}, 0);
      return fit(own, trial);
    };
    rows.push_back({{label, train}, {published[0], published[0], published[1], published[1]}});
  }
}

Experiment describe() {
  const PaperRecipe paper = appendix_d(meta::make_mlp({.widths = {dimensions, 1}, .bias = false}));
  const std::vector<std::vector<double>> published{{0.95, 0.91}, {0.91, 0.86}, {0.185, 0.15}, {0.079, 0.070}};

  ResultTable table{"1", "Table 1", {setting(32, 1), setting(64, 1)}, paper.rows(published)};
  for (const Method& method : {default_recipe(synthetic_columns(dimensions)), paper.without_adaptation(),
                               fit_per_task(false), mixed_model(), two_cluster_oracle(4, 1)}) {
    table.rows.push_back({method});
  }

  ResultTable choices{.name = "choices",
                      .title = "Choices that the paper leaves open",
                      .settings = {setting(32, 1), setting(32, 0.1), setting(64, 1), setting(64, 0.1)},
                      .illustrated = false};
  add_choices("MAML", paper.maml(), published[0], choices.rows);
  add_choices("Meta-SGD", paper.meta_sgd(), published[1], choices.rows);
  add_choices("TANML, Gaussian", paper.gaussian(), published[2], choices.rows);
  add_choices("TANML, cosine", paper.cosine(), published[3], choices.rows);

  const ResultTable gaussian{.name = "gaussian",
                             .title = "Choices that could explain the Gaussian kernel's figures",
                             .settings = choices.settings,
                             .rows = gaussian_choices(paper, {0.185, 0.185, 0.15, 0.15}),
                             .illustrated = false};

  return {.title = "Linear tasks in two clusters",
          .description =
              "y = βᵀx + e in 16 dimensions, with β near all +4 or all −4. A task has 4 support and "
              "4 query points. There are T training tasks and 64 test tasks.",
          .full = {30, 60'000},
          .quick = {3, 30'000},
          .tables = {table, choices, gaussian}};
}

}  // namespace
}  // namespace tanml::apps::experiments

int main(int argc, char** argv) {
  using namespace tanml::apps;
  Program program({.name = "tanml-linear",
                   .summary = "Reruns the TANML paper's experiment on linear tasks: its table 1.",
                   .example = "tanml-linear --tables 1 --full --report linear.html"});
  experiments::run_experiment(program, "tanml-linear", experiments::describe);
  return program.run(argc, argv);
}
