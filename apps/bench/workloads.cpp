#include "bench/workloads.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fstream>

#include "common/command.hpp"

namespace tanml::apps {
namespace {

using namespace meta;
using autodiff::Precision;

enum class Variant {
  plain,
  convolutional,  ///< The widths give only the inputs and the outputs.
  with_head,
};

struct BenchShape {
  std::string name;
  MlpOptions network;
  std::size_t tasks = 0;   // 0 if the name gives it.
  std::size_t points = 0;  // In the support set, and again in the query set.
  bool classes = false;
  std::size_t steps = 1;          // Of MAML.
  std::size_t fewest_points = 0;  // If not 0, sizes are spread evenly from this to `points`.
  Variant variant = Variant::plain;
};

constexpr std::size_t main_shapes = 5;

std::vector<BenchShape> shapes() {
  const MlpOptions small{.widths = {1, 8, 8, 1}};
  return {{"linear", {.widths = {16, 1}, .bias = false}, 64, 4},
          {"sine", small, 256, 4},
          {"icu", small, 100, 24},
          {"sine-wide", {.widths = {1, 40, 40, 1}}, 256, 10},
          {"omniglot", {.widths = {4096, 8, 8, 5}}, 50, 5, true},
          {"width-5", {.widths = {1, 5, 5, 1}}, 100, 10},
          {"width-13", {.widths = {1, 13, 13, 1}}, 100, 10},
          {"width-64", {.widths = {1, 64, 64, 1}}, 100, 10},
          {"tanh", {.widths = small.widths, .activation = Activation::tanh}, 100, 10},
          {"tasks-N", small, 0, 10},
          {"steps-5", small, 100, 10, false, 5},
          {"ragged", small, 100, 24, false, 1, 2},
          {"ragged-mean", small, 100, 13},
          {"head", small, 100, 24, false, 1, 0, Variant::with_head},
          {"conv", {.widths = {784, 5}}, 32, 5, true, 1, 0, Variant::convolutional}};
}

BenchShape find_shape(const std::string& name) {
  std::size_t count = 0;
  std::from_chars(name.data() + name.rfind('-') + 1, name.data() + name.size(), count);
  std::vector<std::string> names;
  for (BenchShape& shape : shapes()) {
    if (shape.tasks == 0 && count >= 1 && count <= 999999 && name == fmt::format("tasks-{}", count)) {
      shape.name = name;
      shape.tasks = count;
    }
    if (shape.name == name && shape.tasks > 0) return shape;
    names.push_back(shape.name);
  }
  throw UsageError(fmt::format("there is no shape \"{}\"; the shapes are {}, where N is from 1 to 999999",
                               name, fmt::join(names, ", ")));
}

std::vector<std::string> algorithm_names() { return {"maml", "meta_sgd", "tanml_cosine", "tanml_gaussian"}; }

AlgorithmPtr make_algorithm(const std::string& name, std::size_t steps) {
  if (name == "maml") return make_maml({.alpha = 0.01, .steps = steps});
  if (name == "meta_sgd") return make_meta_sgd();
  if (name == "tanml_cosine") return make_tanml({.kernel = kernels::cosine_kernel(), .mu = 0.1});
  if (name == "tanml_gaussian") return make_tanml({.kernel = kernels::gaussian_kernel(0.5), .mu = 0.1});
  throw UsageError(fmt::format("there is no algorithm \"{}\"; the algorithms are {}", name,
                               fmt::join(algorithm_names(), ", ")));
}

Points draw_points(const BenchShape& shape, std::size_t rows, Random& random) {
  const std::size_t inputs = shape.network.widths.front();
  const std::size_t outputs = shape.network.widths.back();
  Points points{random.uniform_tensor({rows, inputs}, -1, 1).to(Precision::float32),
                Tensor::full({rows, outputs}, 0)};
  const double amplitude = random.uniform();
  for (std::size_t row = 0; row < rows; ++row) {
    points.y.values<double>()[row * outputs + random.below(outputs)] =
        shape.classes ? 1 : amplitude * std::sin(points.x[row * inputs]);
  }
  return points;
}

}  // namespace

std::vector<WorkloadName> choose_workloads(const std::vector<std::string>& arguments) {
  std::vector<std::string> wanted = arguments;
  for (std::size_t index = 0; arguments.empty() && index < main_shapes; ++index)
    wanted.push_back(shapes()[index].name);
  std::vector<WorkloadName> names;
  for (const std::string& argument : wanted) {
    const std::size_t colon = argument.find(':');
    const BenchShape shape = find_shape(argument.substr(0, colon));
    for (const std::string& algorithm :
         colon == std::string::npos ? algorithm_names() : std::vector{argument.substr(colon + 1)}) {
      make_algorithm(algorithm, shape.steps);  // So that a wrong name is refused before anything is timed.
      names.push_back({shape.name, algorithm});
    }
  }
  return names;
}

Workload make_workload(const WorkloadName& name) {
  const BenchShape shape = find_shape(name.shape);
  Workload workload{
      .learner = {.predictor = shape.variant == Variant::convolutional ? make_convolutional_network({})
                                                                       : make_mlp(shape.network),
                  .algorithm = make_algorithm(name.algorithm, shape.steps),
                  .loss = shape.classes ? cross_entropy : squared_error},
      .options = {.adam = {.learning_rate = 1e-5}}};
  if (shape.variant == Variant::with_head) workload.learner.head = meta::BayesianHead{.time_input = 0};
  Random random(0, 1);
  for (std::size_t task = 0; task < shape.tasks; ++task) {
    const std::size_t rows =
        shape.points - (shape.fewest_points > 0 ? task % (shape.points - shape.fewest_points + 1) : 0);
    workload.tasks.push_back({draw_points(shape, rows, random), draw_points(shape, rows, random)});
  }
  return workload;
}

void export_inputs(const Parameters& parameters, const std::vector<Task>& tasks,
                   const std::filesystem::path& path) {
  std::ofstream file(path, std::ios::binary);
  const auto write = [&](const Tensor& tensor) {
    const Tensor single = tensor.to(Precision::float32);
    const auto bytes = std::as_bytes(single.values<float>());
    file.write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  };
  for (const auto& [name, value] : parameters) {
    if (!name.starts_with("reference.")) write(value);
  }
  for (const auto part : {&Task::support, &Task::query}) {
    for (const auto column : {&Points::x, &Points::y}) {
      for (const Task& task : tasks) write(task.*part.*column);
    }
  }
  if (!file.flush()) throw Error(fmt::format("{}: cannot be written", path.string()));
}

}  // namespace tanml::apps
