// Experiment 3 of the TANML paper and its ablation, with the values of its appendix E.
#include <fmt/format.h>

#include <memory>

#include "datasets/physionet.hpp"
#include "datasets/public_data.hpp"
#include "experiments/baselines.hpp"
#include "experiments/methods.hpp"
#include "experiments/points.hpp"
#include "experiments/runner/runner.hpp"

namespace tanml::apps::experiments {
namespace {

using Patients = std::vector<meta::NamedPoints>;

/// Training tasks are halved at random, and the others in time order.
Draw draw_patients(const Patients& patients, std::uint64_t seed) {
  const std::size_t each = std::min<std::size_t>(100, patients.size() / 3);
  autodiff::Random random(seed);
  Patients chosen;
  for (const std::size_t i : random.permutation(patients.size())) {
    if (chosen.size() == 3 * each) break;
    meta::Points& points = chosen.emplace_back(patients[i]).points;
    if (chosen.size() <= each) points = reordered(points, random.permutation(points.size()));
  }
  return {halved(std::span(chosen).first(each)), halved(std::span(chosen).subspan(each, each)),
          halved(std::span(chosen).last(each))};
}

Setting setting(const std::string& data, const std::string& variable) {
  const auto patients = std::make_shared<Patients>();
  read_public_data(data, physionet_set_a, [&](const std::filesystem::path& source) {
    *patients = icu_tasks(source, {.variable = variable});
    if (patients->size() < 6)
      throw Error(fmt::format("{}: too few patients have {}", source.string(), variable));
  });
  for (auto& [name, points] : *patients) {
    for (double& minute : points.x.values<double>()) minute /= 48 * 60;
    for (double& value : points.y.values<double>()) value /= 150;
  }
  return {variable, [patients](std::uint64_t seed) { return draw_patients(*patients, seed); }};
}

ResultTable ablation(PaperRecipe paper, std::vector<Setting> settings) {
  struct Published {
    double mu;
    std::vector<double> gaussian;
    std::vector<double> cosine;
  };
  ResultTable table{
      .name = "5", .title = "Table 5: μ", .settings = std::move(settings), .illustrated = false};
  const double usual = paper.mu;
  for (const auto& [mu, gaussian, cosine] : {Published{5, {0.56, 0.31, 0.63}, {0.63, 0.39, 0.52}},
                                             Published{0.1, {0.08, 0.04, 0.05}, {0.34, 0.06, 0.05}},
                                             Published{0.01, {0.03, 0.04, 0.02}, {0.13, 0.05, 0.06}},
                                             Published{0.001, {0.08, 0.07, 0.06}, {0.32, 0.1, 0.08}}}) {
    paper.mu = mu;
    const auto add = [&](const std::string& name, const Training& training,
                         const std::vector<double>& figures) {
      const std::string label = fmt::format("{}, μ = {}", name, paper.mu);
      table.rows.push_back({as_method(paper.mu == usual ? name : label, training), figures, label});
    };
    add("TANML, Gaussian", paper.gaussian(), gaussian);
    add("TANML, cosine", paper.cosine(), cosine);
  }
  return table;
}

Experiment describe(const std::string& data) {
  PaperRecipe paper = appendix_e(meta::make_mlp({.widths = {1, 8, 8, 1}}));
  paper.stops_early = true;
  ResultTable table{.name = "3",
                    .title = "Table 3",
                    .rows = paper.rows({{0.56, 0.5, 0.12, 0.13, 1.2},
                                        {0.03, 0.18, 0.04, 0.03, 0.63},
                                        {0.03, 0.12, 0.04, 0.02, 0.42},
                                        {0.13, 0.25, 0.05, 0.06, 0.56}})};
  for (const char* variable : {"BUN", "Creatinine", "DiasABP", "Urine", "HR"})
    table.settings.push_back(setting(data, variable));
  for (const Method& method : {default_recipe(icu_columns()), paper.without_adaptation(), own_mean(),
                               last_value(), mixed_model(0)}) {
    table.rows.push_back({method});
  }
  return {.title = "Patients in intensive care",
          .description =
              "A task is one variable of one patient of the PhysioNet/CinC Challenge 2012 (Silva, Moody, "
              "Scott, Celi and Mark; ODC-By 1.0). There are 100 each for training, validation and test. "
              "A test patient's first ⌊n/2⌋ values predict the rest.",
          .full = {30, 60'000},
          .quick = {3, 4000},
          .tables = {table, ablation(paper, {table.settings[0], table.settings[2], table.settings[3]})},
          .input_name = "time / 48 hours",
          .output_name = "value / 150"};
}

}  // namespace
}  // namespace tanml::apps::experiments

int main(int argc, char** argv) {
  using namespace tanml::apps;
  Program program({.name = "tanml-icu",
                   .summary = "Reruns the TANML paper's experiment on patients: its tables 3 and 5.",
                   .example = "scripts/fetch-data\ntanml-icu --data data --report icu.html"});
  std::string data;
  add_data_option(program, data);
  experiments::run_experiment(program, "tanml-icu", [&] { return experiments::describe(data); });
  return program.run(argc, argv);
}
