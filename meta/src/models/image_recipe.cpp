#include "models/image_recipe.hpp"

#include <numeric>

namespace tanml::meta::detail {
namespace {

/// With no step to follow it, the regression has to span the output layer by itself.
void add_paper_form(Settings& settings) {
  settings.landmarks = 256;
  settings.mu = 1e-4;
  settings.regularizer = Regularizer::rkhs;
  if (settings.kernel != KernelKind::gaussian && settings.kernel != KernelKind::mix) return;
  settings.sigma2 = 3;
  settings.adaptation_rate = 0.01;
}

void add_image_algorithm(const Settings& chosen, Settings& settings) {
  switch (*settings.algorithm) {
    case AlgorithmKind::maml:
      settings.inner_rate = 0.3;
      settings.inner_steps = 1;
      settings.hessian_free = false;
      break;
    case AlgorithmKind::meta_sgd:
      settings.adaptation_rate = 0.01;
      break;
    case AlgorithmKind::generalized_meta_sgd:
      settings.mu = 0;
      settings.whole_theta = false;
      settings.adaptation_rate = 3e-4;
      break;
    case AlgorithmKind::tanml:
      settings.kernel = chosen.kernel.value_or(KernelKind::cosine);
      settings.whole_theta = false;
      settings.landmarks = 64;
      settings.adaptation_rate = 1e-3;
      if (settings.recipe == Recipe::standard || settings.kernel == KernelKind::mix)
        settings.kernel_rate = 0.02;
      if (settings.recipe == Recipe::paper) add_paper_form(settings);
      break;
  }
}

}  // namespace

Settings image_recipe(const Settings& chosen) {
  const bool head_alone = !chosen.algorithm;
  Settings settings{
      .recipe = chosen.recipe.value_or(Recipe::standard),
      .algorithm = chosen.algorithm,
      .without = chosen.without.value_or(std::vector<Part>{}),
      .ways = chosen.ways,
      .shots = 1,
      .image_size = 28,
      .ridge = head_alone,
      .hidden = chosen.hidden.value_or(head_alone ? std::vector<std::size_t>{32, 64, 64, 64}
                                                  : std::vector<std::size_t>{32, 32, 32, 32}),
      .batch = head_alone ? 2 : 32,
      .iterations = 6000,
      .learning_rate = 5e-3,
      .precision = autodiff::Precision::float32,
      .seed = 0,
  };
  // Regressions on a convolutional layer's descriptors would be huge, so those algorithms adapt the output
  // layer.
  const bool adapts_all =
      chosen.algorithm == AlgorithmKind::maml || chosen.algorithm == AlgorithmKind::meta_sgd;
  std::vector<std::size_t>& frozen = settings.frozen.emplace(adapts_all ? 0 : settings.hidden->size());
  std::iota(frozen.begin(), frozen.end(), 0);
  if (!head_alone) add_image_algorithm(chosen, settings);
  return settings;
}

}  // namespace tanml::meta::detail
