#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <utility>

#include "bench/workloads.hpp"
#include "common/stopwatch.hpp"
#include "experiments/points.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::apps {
namespace {

using namespace meta;

Model saved_and_loaded(const Model& model) {
  const auto path =
      std::filesystem::temp_directory_path() / fmt::format("tanml-bench-{}.safetensors", getpid());
  model.save(path);
  Model loaded = Model::load(path);
  std::filesystem::remove(path);
  return loaded;
}

}  // namespace

void time_predictions(const autodiff::Device& device, bool json) {
  const Columns columns{.task = "task", .targets = {"y"}, .order = "x"};
  std::vector<NamedPoints> known;
  std::vector<Table> asked;
  for (Task task : make_workload({"icu", "maml"}).tasks) {
    const std::string name = std::to_string(known.size());
    known.push_back({name, experiments::all_points(task)});
    task.query.y = Tensor::full(task.query.y.shape(), std::nan(""));
    asked.emplace_back(columns, std::vector<NamedPoints>{{name, experiments::all_points(task)}});
  }
  const Table training(columns, known);
  const RunOptions run{.device = device};

  const std::vector<std::pair<std::string, Settings>> models{
      {"maml", {.recipe = Recipe::paper, .algorithm = AlgorithmKind::maml}},
      {"meta_sgd", {.recipe = Recipe::paper, .algorithm = AlgorithmKind::meta_sgd}},
      {"tanml_cosine", {.recipe = Recipe::paper, .kernel = KernelKind::cosine}},
      {"tanml_gaussian", {.recipe = Recipe::paper, .kernel = KernelKind::gaussian}},
      {"default", {}}};
  if (!json) fmt::print("{:16}{:>14}\n", "model", "us/prediction");
  for (auto [name, settings] : models) {
    settings.iterations = 10;
    const Model model = saved_and_loaded(Model::train(training, settings, run));
    const auto predict = [&](std::size_t repeats) {
      for (std::size_t repeat = 0; repeat < repeats; ++repeat)
        model.predict(asked[repeat % asked.size()], run);
    };
    predict(1);
    const double microseconds = 1e6 * seconds_per_repeat(predict, timed_block_seconds);
    if (json) {
      fmt::print(R"({{"model": "{}", "us_per_prediction": {:.2f}}})"
                 "\n",
                 name, microseconds);
    } else {
      fmt::print("{:16}{:14.1f}\n", name, microseconds);
    }
  }
}

}  // namespace tanml::apps
