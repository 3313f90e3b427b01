#include "gradcheck/meta_gradients.hpp"

#include <cmath>
#include <utility>

#include "gradcheck/closed_form.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::apps::gradcheck {
namespace {

using namespace meta;
using autodiff::Device;
using autodiff::GradientCheck;
using autodiff::Precision;
using autodiff::relative_error;
using autodiff::Scheme;

constexpr std::size_t task_count = 4;
constexpr std::size_t small_width = 3;

std::vector<Task> random_tasks(std::size_t inputs, std::size_t rows) {
  Random random(1, 1);
  const auto draw = [&]() -> Points {
    return {random.normal_tensor({rows, inputs}, 1 / std::sqrt(static_cast<double>(inputs))),
            random.normal_tensor({rows})};
  };
  std::vector<Task> tasks(task_count);
  for (Task& task : tasks) task = {draw(), draw()};
  return tasks;
}

struct Checked {
  std::string name;
  AlgorithmPtr algorithm;
  /// Whether its tasks have two classes, in place of a number.
  bool classes = false;
};

/// Reptile and first-order MAML are not here: what they follow is not the gradient of their query's loss.
std::vector<Checked> checked_algorithms() {
  using namespace kernels;
  return {{"MAML", make_maml({.alpha = 0.1})},
          {"MAML, 3 steps", make_maml({.alpha = 0.1, .steps = 3})},
          {"Meta-SGD", make_meta_sgd()},
          {"Meta-SGD, 3 steps", make_multi_step_meta_sgd(3)},
          {"Generalized Meta-SGD", make_generalized_meta_sgd()},
          {"Generalized Meta-SGD, whole", make_generalized_meta_sgd({.per_layer = false})},
          {"TANML, Gaussian", make_tanml({.kernel = gaussian_kernel(2)})},
          {"TANML, cosine", make_tanml({.kernel = cosine_kernel()})},
          {"TANML, linear", make_tanml({.kernel = linear_kernel()})},
          {"TANML, mix", make_tanml({.kernel = kernel_mix({gaussian_kernel(2), cosine_kernel()})})},
          {"TANML, whole", make_tanml({.per_layer = false})},
          {"TANML, l1", make_tanml({.regularizer = Regularizer::l1})},
          {"TANML, l2", make_tanml({.regularizer = Regularizer::l2})},
          {"ANIL, 3 steps", make_anil({.alpha = 0.1, .steps = 3})},
          {"ANIL, capped steps", make_anil({.alpha = 5, .steps = 2, .capped = true})},
          // Its gradient is exact at the inner minimum, which so firm a λ lets these steps reach.
          {"iMAML", make_imaml({.alpha = 0.019, .steps = 14, .lambda = 50, .cg_steps = 7})},
          {"ProtoNet", make_protonet(), true}};
}

/// With two hidden layers of this width. They have no kinks.
Trainer network_trainer(const Checked& checked, std::size_t width, const Device& device,
                        Precision precision = Precision::float64) {
  std::vector<Task> tasks = random_tasks(2, 4);
  for (Task& task : tasks) {
    if (checked.classes) task.support.y = task.query.y = one_hot(std::vector<std::size_t>{0, 1, 1, 1}, 2);
  }
  const MlpOptions network{.widths = {2, width, width, checked.classes ? 2U : 1U},
                           .activation = Activation::tanh};
  return {{make_mlp(network), checked.algorithm, checked.classes ? cross_entropy : squared_error},
          tasks,
          {},
          {.device = device, .precision = precision}};
}

std::size_t parameter_count(Trainer& trainer) {
  std::size_t count = 0;
  for (const auto& [name, gradient] : trainer.gradient()) count += gradient.size();
  return count;
}

/// The gradient, or the differences, of all the parameters as one vector.
Tensor joined(const GradientCheck& check, Tensor autodiff::ArgumentCheck::*field) {
  std::vector<double> values;
  for (const autodiff::ArgumentCheck& argument : check.arguments) {
    const Tensor& part = argument.*field;
    for (std::size_t position = 0; position < part.size(); ++position) values.push_back(part[position]);
  }
  return {{check.entries()}, std::move(values)};
}

}  // namespace

std::vector<AlgorithmCheck> check_algorithms(double tolerance, const Device& device) {
  std::vector<AlgorithmCheck> checks;
  for (const Checked& checked : checked_algorithms()) {
    Trainer trainer = network_trainer(checked, small_width, device);
    checks.push_back({checked.name, check_gradient(trainer, {.tolerance = tolerance})});
  }
  return checks;
}

std::vector<AlgorithmCheck> check_growth(std::size_t most_parameters, double tolerance,
                                         const Device& device) {
  std::vector<AlgorithmCheck> checks;
  for (const Checked& checked : checked_algorithms()) {
    // The weights between the hidden layers are the fewest parameters that any algorithm has.
    for (std::size_t width = 2; width * width <= most_parameters; width *= 2) {
      Trainer trainer = network_trainer(checked, width, device);
      if (parameter_count(trainer) > most_parameters) break;
      checks.push_back({checked.name, check_gradient(trainer, {.tolerance = tolerance})});
    }
  }
  return checks;
}

ExactCheck check_against_closed_form(std::size_t parameters, const Device& device) {
  constexpr double alpha = 0.1;
  const std::vector<Task> tasks = random_tasks(parameters, 2);
  Trainer trainer({make_mlp({.widths = {parameters, 1}, .bias = false}), make_maml({.alpha = alpha})}, tasks,
                  {}, {.device = device, .precision = Precision::float64});
  const Tensor exact = closed_form(tasks, trainer.parameters().at("theta0.0"), alpha);
  const GradientCheck check = check_gradient(trainer);
  return {.check = check,
          .autodiff_error = relative_error(check.arguments.front().gradient, exact),
          .differences_error = relative_error(check.arguments.front().differences, exact)};
}

StepSweep sweep_steps(const Device& device) {
  constexpr auto gradient = &autodiff::ArgumentCheck::gradient;
  constexpr auto differences = &autodiff::ArgumentCheck::differences;
  const Checked maml = checked_algorithms().front();
  Trainer fine = network_trainer(maml, small_width, device);
  Trainer coarse = network_trainer(maml, small_width, device, Precision::float32);
  const Tensor exact = joined(check_gradient(fine), gradient);

  StepSweep sweep{.steps = {1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12, 1e-13},
                  .float32_autodiff_error = relative_error(joined(check_gradient(coarse), gradient), exact)};
  const auto add_curves = [&](Trainer& trainer, const std::string& precision, double least_step) {
    for (const Scheme scheme : {Scheme::central, Scheme::forward}) {
      SweepCurve curve{.scheme = scheme == Scheme::central ? "central" : "forward", .precision = precision};
      for (const double step : sweep.steps) {
        if (step < least_step) break;
        const GradientCheck check = check_gradient(trainer, {.step = step, .scheme = scheme});
        curve.errors.push_back(relative_error(joined(check, differences), exact));
      }
      sweep.curves.push_back(std::move(curve));
    }
  };
  add_curves(fine, "float64", 0);
  add_curves(coarse, "float32", 1e-7);  // A shorter step would not move a weight near 1.
  return sweep;
}

}  // namespace tanml::apps::gradcheck
