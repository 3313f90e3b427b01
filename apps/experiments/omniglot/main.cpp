// Experiment 4 of the TANML paper, with the values of its appendix F; and the same with a convolutional
// predictor.
#include <fmt/format.h>

#include <algorithm>

#include "common/progress.hpp"
#include "datasets/public_data.hpp"
#include "experiments/baselines.hpp"
#include "experiments/omniglot/image_methods.hpp"
#include "experiments/runner/runner.hpp"

namespace tanml::apps::experiments {
namespace {

using meta::ImageEpisodes;

/// A character that is in several of the parts counts once.
Classes read_characters(const std::string& data, std::initializer_list<PublicData> parts, std::size_t side) {
  Classes all;
  for (const PublicData& part : parts) {
    read_public_data(data, part, [&](const std::filesystem::path& source) {
      for (meta::ImageClass& own : meta::read_image_classes(source, {.side = side, .channels = 1}, note)) {
        if (std::ranges::count(all, own.name, &meta::ImageClass::name) == 0) all.push_back(std::move(own));
      }
    });
  }
  return all;
}

struct Omniglot {
  Omniglot(const std::string& data, std::size_t side, std::size_t image_size)
      : background(read_characters(data, {omniglot_small1, omniglot_small2}, side)),
        training(background, {.image_size = image_size}),
        test(read_characters(data, {omniglot_evaluation}, side), {.image_size = image_size}) {}

  Setting setting(const std::string& name, std::size_t tasks, std::size_t test_tasks) const {
    return {name, [training = training, test = test, tasks, test_tasks](std::uint64_t seed) {
              const auto drawn = [seed](const ImageEpisodes& episodes, std::size_t count) {
                Tasks some;
                while (some.size() < count) some.push_back(episodes.draw((seed << 16) + some.size()));
                return some;
              };
              return Draw{.training = drawn(training, tasks), .test = drawn(test, test_tasks)};
            }};
  }

  Classes background;
  ImageEpisodes training;
  ImageEpisodes test;
};

/// Probes for labels that are learned by heart: the training tasks, and those with the labels of their
/// support alone shuffled. Whatever reads the support is at chance on the second.
Setting with_probes(Setting setting) {
  setting.draw = [plain = setting.draw](std::uint64_t seed) {
    Draw draw = plain(seed);
    draw.probes = {draw.training, draw.training};
    meta::Random random(seed);
    for (meta::Task& task : draw.probes[1])
      task.support = relabelled(task.support, random.permutation(task.support.y.shape()[1]));
    return draw;
  };
  return setting;
}

std::vector<std::string> probe_names() { return {"training tasks", "with the support's labels shuffled"}; }

constexpr const char* credit =
    "Omniglot is by Lake, Salakhutdinov and Tenenbaum (MIT licence). Training tasks come from its two "
    "minimal background sets, and test tasks from the evaluation alphabets. A task has one support and one "
    "query image of each of 5 characters.";

Experiment describe_paper(const std::string& data, std::size_t tests) {
  constexpr std::size_t side = 64;
  const Omniglot omniglot(data, side, side);
  PaperRecipe paper = appendix_e(meta::make_mlp({.widths = {side * side, 8, 8, 5}}));
  paper.loss = meta::cross_entropy;
  paper.meta_sgd_rate = 5e-4;  // The one rate in which appendix F differs.
  ResultTable table{"4",
                    "Table 4",
                    {with_probes(omniglot.setting("T = 50", 50, tests)),
                     with_probes(omniglot.setting("T = 150", 150, tests))},
                    paper.rows({{16, 18.2}, {18.4, 19.5}, {19.6, 22}, {23.2, 24.1}})};
  table.probes = probe_names();
  for (const Method& method : {image_method("default recipe (convolutional)", {.image_size = side}, {}),
                               nearest_neighbour(), chance()}) {
    table.rows.push_back({method});
  }
  return {.title = "Omniglot, 5-way 1-shot",
          .description = fmt::format(
              "{} The paper's predictor is a 4096-8-8-5 network. There are {} test tasks.", credit, tests),
          .metric = Metric::accuracy,
          .full = {30, 60'000},
          .quick = {2, 100},
          .tables = {table}};
}

Experiment describe_convolutional(const std::string& data, std::size_t tests) {
  using meta::AlgorithmKind;
  constexpr std::size_t side = 28;
  const Omniglot omniglot(data, 2 * side, side);
  const auto rows = [](const std::shared_ptr<const Classes>& pool) {
    const auto row = [&](const std::string& name, const meta::Settings& settings) {
      return Row{image_method(name, settings, pool)};
    };
    return std::vector<Row>{
        row("MAML", {.algorithm = AlgorithmKind::maml}),
        row("MAML, output layer",
            {.algorithm = AlgorithmKind::maml, .frozen = std::vector<std::size_t>{0, 1, 2, 3}}),
        row("Meta-SGD", {.algorithm = AlgorithmKind::meta_sgd}),
        row("Generalized Meta-SGD, output layer", {.algorithm = AlgorithmKind::generalized_meta_sgd}),
        row("TANML, output layer", {.recipe = meta::Recipe::paper, .algorithm = AlgorithmKind::tanml}),
        row("TANML and a step, output layer", {.algorithm = AlgorithmKind::tanml}),
        row("default recipe", {}),
        {nearest_neighbour()},
        {chance()}};
  };
  ResultTable shuffled{.name = "shuffled",
                       .title = "50 fixed tasks, with their labels as given and shuffled at each iteration",
                       .settings = {with_probes(omniglot.setting("new tasks", 50, tests))},
                       .rows = {},
                       .probes = probe_names()};
  for (const auto& [name, settings] : std::vector<std::pair<std::string, meta::Settings>>{
           {"ANIL", {.algorithm = AlgorithmKind::anil}},
           {"TANML", {.recipe = meta::Recipe::paper, .algorithm = AlgorithmKind::tanml}},
           {"TANML and a step", {.algorithm = AlgorithmKind::tanml}}}) {
    shuffled.rows.push_back({image_method(name, settings, {})});
    shuffled.rows.push_back({image_method(name + ", shuffled", settings, {}, Labels::shuffled)});
  }
  return {.title = "Omniglot, 5-way 1-shot, with a convolutional predictor",
          .description = fmt::format("{} There are {} test tasks.", credit, tests),
          .metric = Metric::accuracy,
          .full = {5, *meta::Settings{.ways = 5}.completed().iterations},
          .quick = {1, 100},
          .tables = {
              {.name = "fixed",
               .title = "A fixed set of T tasks",
               .settings = {omniglot.setting("T = 50", 50, tests), omniglot.setting("T = 150", 150, tests)},
               .rows = rows({}),
               .timed = true},
              // The one training task ties a journal to the pool that the methods draw from.
              {.name = "fresh",
               .title = "Fresh episodes, turned and distorted",
               .settings = {omniglot.setting("fresh", 1, tests)},
               .rows = rows(std::make_shared<const Classes>(omniglot.background)),
               .timed = true},
              shuffled}};
}

}  // namespace
}  // namespace tanml::apps::experiments

int main(int argc, char** argv) {
  using namespace tanml::apps;
  Program program({.name = "tanml-omniglot",
                   .summary = "Reruns the TANML paper's experiment on handwritten characters: its table 4.",
                   .example = "scripts/fetch-data\ntanml-omniglot --predictor conv --report omniglot.html"});
  std::string data;
  std::string predictor = "mlp";
  add_data_option(program, data);
  program.option("--predictor", predictor, "The paper's, or a convolutional network").one_of({"mlp", "conv"});
  std::size_t tests = 0;
  program.option("--test-tasks", tests, "In each run; 0 takes 100, or 1000 with conv").within(0, 10'000);
  experiments::run_experiment(program, "tanml-omniglot", [&] {
    return predictor == "conv" ? experiments::describe_convolutional(data, tests > 0 ? tests : 1000)
                               : experiments::describe_paper(data, tests > 0 ? tests : 100);
  });
  return program.run(argc, argv);
}
