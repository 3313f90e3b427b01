#include "meta_cases.hpp"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "case_file.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/meta/adapter.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::test {
namespace {

using namespace meta;
using nlohmann::json;

Tensor to_tensor(const json& numbers) {
  autodiff::Shape shape;
  for (const json* level = &numbers; level->is_array(); level = &level->front())
    shape.push_back(level->size());
  std::vector<double> values;
  const auto collect = [&](const json& part, const auto& self) -> void {
    if (!part.is_array()) return values.push_back(part.get<double>());
    for (const json& element : part) self(element, self);
  };
  collect(numbers, collect);
  return {shape, values};
}

Parameters to_parameters(const json& groups) {
  Parameters parameters;
  for (const auto& [group, layers] : groups.items()) {
    if (layers.is_number()) parameters[group] = to_tensor(layers);
    for (std::size_t layer = 0; layers.is_array() && layer < layers.size(); ++layer) {
      parameters[group + "." + std::to_string(layer)] = to_tensor(layers[layer]);
    }
  }
  return parameters;
}

Task to_task(const json& task, const json& example) {
  const auto points = [&](const json& part) -> Points {
    if (example.at("loss") == "squared_error") return {to_tensor(part.at("x")), to_tensor(part.at("y"))};
    const std::size_t classes = example.at("model").at("widths").back();
    return {to_tensor(part.at("x")), one_hot(part.at("y").get<std::vector<std::size_t>>(), classes)};
  };
  return {.support = points(task.at("support")), .query = points(task.at("query"))};
}

AlgorithmPtr to_algorithm(const json& options) {
  const std::string name = options.at("name");
  const std::size_t steps = options.value("steps", std::size_t{1});
  if (name == "maml") {
    return make_maml(
        {.alpha = options.at("alpha"), .steps = steps, .hessian_free = options.value("first_order", false)});
  }
  if (name == "meta_sgd") return make_multi_step_meta_sgd(steps);
  if (name == "reptile") return make_reptile({.alpha = options.at("alpha"), .steps = steps});
  if (name == "anil") return make_anil({.alpha = options.at("alpha"), .steps = steps});
  if (name == "protonet") return make_protonet();
  if (name == "imaml")
    return make_imaml({options.at("alpha"), steps, options.at("lambda"), options.at("cg_steps")});
  const double mu = options.at("mu");
  const bool per_layer = options.value("per_layer", true);
  if (name == "generalized_meta_sgd") return make_generalized_meta_sgd({.mu = mu, .per_layer = per_layer});
  REQUIRE(name == "tanml");
  const std::map<std::string, kernels::KernelPtr> kernels{
      {"gaussian", kernels::gaussian_kernel(options.value("sigma2", 1.0))},
      {"cosine", kernels::cosine_kernel()},
      {"linear", kernels::linear_kernel()}};
  const std::map<std::string, Regularizer> regularizers{
      {"rkhs", Regularizer::rkhs}, {"l1", Regularizer::l1}, {"l2", Regularizer::l2}};
  return make_tanml({.kernel = kernels.at(options.at("kernel")),
                     .mu = mu,
                     .regularizer = regularizers.at(options.value("regularizer", "rkhs")),
                     .per_layer = per_layer});
}

Learner to_learner(const json& example) {
  const json& model = example.at("model");
  return {.predictor =
              make_mlp({.widths = model.at("widths"),
                        .activation = model.at("activation") == "tanh" ? Activation::tanh : Activation::relu,
                        .bias = model.at("bias")}),
          .algorithm = to_algorithm(example.at("algorithm")),
          .loss = example.at("loss") == "squared_error" ? squared_error : cross_entropy,
          .reduction = example.at("reduction") == "sum" ? Reduction::sum : Reduction::mean};
}

void check_case(const json& example, const autodiff::Device& device, autodiff::Precision precision) {
  const double tolerance = precision == autodiff::Precision::float64 ? 1e-9 : 1e-3;
  const auto check_close = [&](const std::string& what, const Tensor& actual, const Tensor& expected) {
    INFO(what);
    CHECK(autodiff::relative_error(actual, expected) <= tolerance);
  };
  const auto check_all = [&](const std::string& what, const Parameters& actual, const json& expected) {
    for (const auto& [name, value] : to_parameters(expected))
      check_close(std::string(what).append(name), actual.at(name), value);
  };

  const json& expected = example.at("expected");
  std::vector<Task> tasks;
  for (const json& task : example.at("tasks")) tasks.push_back(to_task(task, example));
  const Learner learner = to_learner(example);
  Trainer trainer(learner, tasks, {},
                  {.adam = {.group_rates = example.at("learning_rate")},
                   .initial = to_parameters(example.at("parameters")),
                   .device = device,
                   .precision = precision});
  check_close("objective", Tensor({}, {trainer.objective()}), to_tensor(expected.at("objective")));
  check_all("gradient of ", trainer.gradient(), expected.at("gradient"));

  const Task task = to_task(example.at("new_task"), example);
  Adapter adapter(learner, trainer.parameters(), device, precision);
  const std::vector<Tensor> layers = adapter.adapt(task.support);
  REQUIRE(layers.size() == expected.at("new_task_parameters").size());
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    check_close("adapted layer", layers[layer], to_tensor(expected.at("new_task_parameters")[layer]));
  }
  check_close("predictions", adapter.predict(task.support, task.query.x).mean,
              to_tensor(expected.at("new_task_predictions")));

  trainer.step(3);
  check_all("after Adam: ", trainer.parameters(), expected.at("parameters_after_3_adam_steps"));
}

}  // namespace

void check_meta_cases(const autodiff::Device& device, autodiff::Precision precision) {
  // scripts/peers/reference_cases.py writes the second.
  for (const char* file : {"meta.json", "algorithms.json"}) {
    const json cases = read_cases(file);
    REQUIRE(!cases.empty());
    for (const json& example : cases) {
      INFO(example.at("name").get<std::string>(), " on ", device.description());
      check_case(example, device, precision);
    }
  }
}

}  // namespace tanml::test
