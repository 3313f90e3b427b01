#include <utility>

#include "tanml/meta/trainer.hpp"

namespace tanml::meta {

autodiff::GradientCheck check_gradient(Trainer& trainer, const autodiff::DifferenceOptions& options) {
  autodiff::Differentiable objective;
  // Unlike `parameters()`, a checkpoint has all that is learned, the deviations too.
  const Parameters state = trainer.checkpoint();
  for (const auto& [name, gradient] : trainer.gradient()) {
    objective.names.push_back(name);
    objective.arguments.push_back(state.at(name));
  }
  objective.set = [&](std::size_t index, const Tensor& value) {
    trainer.set_parameters({{objective.names[index], value}});
  };
  objective.value = [&] { return trainer.objective(); };
  objective.gradient = [&] {
    std::vector<Tensor> gradients;
    for (auto& [name, gradient] : trainer.gradient()) gradients.push_back(std::move(gradient));
    return gradients;
  };
  return autodiff::check_gradient(objective, options);
}

}  // namespace tanml::meta
