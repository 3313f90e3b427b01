#include "models/recipe.hpp"

#include <numeric>

#include "models/image_recipe.hpp"

namespace tanml::meta::detail {
namespace {

/// The paper has rates for the Gaussian and cosine kernels. The others take the cosine's.
void add_paper_kernel(KernelKind kernel, Settings& settings) {
  const bool gaussian = kernel == KernelKind::gaussian;
  settings.kernel = kernel;
  settings.learning_rate = gaussian ? 1e-3 : 5e-4;
  settings.adaptation_rate = gaussian ? 5e-5 : 1e-5;
  if (gaussian || kernel == KernelKind::mix) settings.sigma2 = 1;
  if (kernel == KernelKind::mix) settings.kernel_rate = settings.learning_rate;
}

/// Appendix E of Venkitaraman, Hansson and Wahlberg, arXiv 2006.07212.
Settings paper_recipe(const Settings& chosen) {
  Settings settings{
      .recipe = Recipe::paper,
      .algorithm = chosen.algorithm.value_or(AlgorithmKind::tanml),
      .hidden = chosen.hidden.value_or(std::vector<std::size_t>{8, 8}),
      .frozen = std::vector<std::size_t>{},
      .batch = 0,
      .iterations = 60'000,
      .validation = 0,
      .precision = autodiff::Precision::float32,
      .seed = 0,
  };
  if (!settings.hidden->empty()) settings.activation = Activation::relu;

  switch (*settings.algorithm) {
    case AlgorithmKind::maml:
      settings.inner_rate = 1e-3;
      settings.inner_steps = 1;
      settings.hessian_free = false;
      settings.learning_rate = 5e-3;
      break;
    case AlgorithmKind::generalized_meta_sgd:  // The paper gives it nothing: TANML's μ, and Meta-SGD's rates.
      settings.mu = 0.01;
      settings.whole_theta = false;
      [[fallthrough]];
    case AlgorithmKind::meta_sgd:
      settings.learning_rate = 5e-3;
      settings.adaptation_rate = 1e-5;
      break;
    case AlgorithmKind::tanml:
      settings.mu = 0.01;
      settings.regularizer = Regularizer::rkhs;
      settings.whole_theta = false;
      settings.landmarks = 0;
      add_paper_kernel(chosen.kernel.value_or(KernelKind::cosine), settings);
      break;
  }
  return settings;
}

void add_default_algorithm(const Settings& chosen, Settings& settings) {
  switch (*settings.algorithm) {
    case AlgorithmKind::maml:
      settings.inner_rate = 1e-3;
      settings.inner_steps = 1;
      settings.hessian_free = false;
      break;
    case AlgorithmKind::generalized_meta_sgd:
      settings.mu = 0.01;
      settings.whole_theta = false;
      [[fallthrough]];
    case AlgorithmKind::meta_sgd:
      settings.adaptation_rate = 1e-3;
      break;
    case AlgorithmKind::tanml:
      if (!settings.has(Part::gradient_similarity)) break;
      settings.kernel = chosen.kernel.value_or(KernelKind::gaussian);
      settings.whole_theta = false;
      settings.landmarks = 32;
      settings.adaptation_rate = 0.01;
      settings.kernel_rate = 0.05;
      break;
  }
}

Settings default_recipe(const Settings& chosen) {
  Settings settings{
      .recipe = Recipe::standard,
      .algorithm = chosen.algorithm.value_or(AlgorithmKind::tanml),
      .without = chosen.without.value_or(std::vector<Part>{}),
      .hidden = chosen.hidden.value_or(std::vector<std::size_t>{16}),
      .batch = 0,
      .iterations = 500,
      .learning_rate = 0.04,
      .validation = 0,
      .precision = autodiff::Precision::float32,
      .seed = 0,
  };
  if (settings.has(Part::fit_similarity)) settings.prototypes = 8;
  if (!settings.hidden->empty()) settings.activation = Activation::gelu;
  std::vector<std::size_t>& frozen = settings.frozen.emplace(settings.hidden->size());
  std::iota(frozen.begin(), frozen.end(), 0);
  add_default_algorithm(chosen, settings);
  return settings;
}

}  // namespace

bool recipe_has(const Settings& settings, Part part) {
  const bool of_images = part == Part::rotations || part == Part::distortions;
  if (!settings.ways) return !of_images;
  if (part == Part::final_step)
    return settings.recipe == Recipe::standard && settings.algorithm == AlgorithmKind::tanml;
  return of_images || part == Part::clipping || part == Part::schedule;
}

Settings recipe_settings(const Settings& chosen) {
  Settings settings = chosen.ways                      ? image_recipe(chosen)
                      : chosen.recipe == Recipe::paper ? paper_recipe(chosen)
                                                       : default_recipe(chosen);
  if (settings.kernel == KernelKind::exponential || settings.kernel == KernelKind::sinh) settings.nu = 0.1;
  if (settings.kernel == KernelKind::polynomial) settings.degree = 2;
  return settings;
}

bool has_shortcut(const Settings& settings) {
  return settings.recipe == Recipe::standard && !settings.ways && !settings.hidden->empty();
}

}  // namespace tanml::meta::detail
