// A trainer's objective as a plain function of its parameters, for the engine's checks and searches.
#include <algorithm>
#include <utility>

#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::meta {
namespace {

autodiff::Differentiable as_function(Trainer& trainer) {
  autodiff::Differentiable objective;
  // Unlike `parameters()`, a checkpoint has all that is learned, the deviations too.
  const Parameters state = trainer.checkpoint();
  for (const auto& [name, gradient] : trainer.gradient()) {
    objective.names.push_back(name);
    objective.arguments.push_back(state.at(name));
  }
  objective.set = [&trainer, names = objective.names](std::size_t index, const Tensor& value) {
    trainer.set_parameters({{names[index], value}});
  };
  objective.value = [&] { return trainer.objective(); };
  objective.gradient = [&] {
    std::vector<Tensor> gradients;
    for (auto& [name, gradient] : trainer.gradient()) gradients.push_back(std::move(gradient));
    return gradients;
  };
  return objective;
}

Tensor value_then_gradients(const autodiff::Differentiable& objective) {
  std::vector<double> numbers{objective.value()};
  for (const Tensor& gradient : objective.gradient()) {
    for (std::size_t i = 0; i < gradient.size(); ++i) numbers.push_back(gradient[i]);
  }
  const std::size_t size = numbers.size();
  return {{size}, std::move(numbers)};
}

}  // namespace

autodiff::GradientCheck check_gradient(Trainer& trainer, const autodiff::DifferenceOptions& options) {
  return autodiff::check_gradient(as_function(trainer), options);
}

autodiff::Minimum minimize(Trainer& trainer, const autodiff::MinimizeOptions& options) {
  const autodiff::Differentiable objective = as_function(trainer);
  const auto move_to = [&](const std::vector<Tensor>& point) {
    for (std::size_t index = 0; index < point.size(); ++index) objective.set(index, point[index]);
  };
  const auto evaluate_at = [&](const std::vector<Tensor>& point) {
    move_to(point);
    return value_then_gradients(objective);
  };
  // The search differentiates what it is given, so it gets the tangent plane at each point.
  const auto tangent_plane = [&](const std::vector<Var>& point) {
    std::vector<Var> parts(point.size());
    std::ranges::transform(point, parts.begin(), autodiff::flatten);
    const Var flat = concatenate(parts, 0);
    std::vector<Var> fixed(point.size());
    std::ranges::transform(point, fixed.begin(), autodiff::stop_gradient);
    const Var both = autodiff::host_call("the trainer's objective", evaluate_at, fixed, {1 + flat.size()});
    return at(both, 0) + sum(slice(both, 0, 1, both.size()) * (flat - stop_gradient(flat)));
  };
  autodiff::Minimum minimum = autodiff::minimize(tangent_plane, objective.arguments, options);
  move_to(std::exchange(minimum.arguments, {}));
  return minimum;
}

}  // namespace tanml::meta
