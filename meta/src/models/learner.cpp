#include "models/learner.hpp"

#include "models/recipe.hpp"
#include "tanml/kernels/m_kernel.hpp"

namespace tanml::meta::detail {
namespace {

PredictorPtr make_predictor(const Settings& settings, const Scaling& scaling) {
  MlpOptions options{
      .widths = {scaling.inputs()}, .shortcut = has_shortcut(settings), .frozen_layers = *settings.frozen};
  for (const std::size_t width : *settings.hidden) options.widths.push_back(width);
  options.widths.push_back(scaling.outputs());
  if (settings.activation) options.activation = *settings.activation;
  if (settings.recipe == Recipe::standard) {
    // Features that differ from each other, and outputs that start near the targets' mean.
    options.hidden_scale = 3;
    options.output_scale = 0.1;
  }
  return make_mlp(options);
}

kernels::KernelPtr make_kernel(const Settings& settings) {
  using namespace kernels;
  // The default recipe has none, since it learns the scale of the descriptors.
  const double sigma2 = settings.sigma2.value_or(1);
  switch (*settings.kernel) {
    case KernelKind::gaussian:
      return gaussian_kernel(sigma2);
    case KernelKind::cosine:
      return cosine_kernel();
    case KernelKind::linear:
      return linear_kernel();
    case KernelKind::polynomial:
      return free_kernel({.family = MKernel::Family::polynomial, .degree = *settings.degree});
    case KernelKind::exponential:
      return free_kernel({.family = MKernel::Family::exponential, .nu = *settings.nu});
    case KernelKind::sinh:
      return free_kernel({.family = MKernel::Family::sinh, .nu = *settings.nu});
    case KernelKind::mix:
      return kernel_mix({gaussian_kernel(sigma2), cosine_kernel(), linear_kernel()});
  }
  throw Error("the kernel is not one of KernelKind's");
}

AlgorithmPtr make_similarity(const Settings& settings) {
  if (!settings.kernel) return make_maml({.steps = 0});  // θ = θ0
  const kernels::KernelPtr kernel = make_kernel(settings);
  const bool per_layer = !*settings.whole_theta;
  if (settings.recipe == Recipe::standard) {
    const std::size_t most = *settings.landmarks == 0 ? SIZE_MAX : *settings.landmarks;
    return make_normalised_tanml({.kernel = kernel, .per_layer = per_layer, .most_references = most});
  }
  return make_tanml(
      {.kernel = kernel, .mu = *settings.mu, .regularizer = *settings.regularizer, .per_layer = per_layer});
}

AlgorithmPtr make_first_step(const Settings& settings) {
  if (!settings.algorithm) return make_maml({.steps = 0});
  switch (*settings.algorithm) {
    case AlgorithmKind::maml:
      return make_maml({.alpha = *settings.inner_rate,
                        .steps = *settings.inner_steps,
                        .hessian_free = *settings.hessian_free});
    case AlgorithmKind::meta_sgd:
      return make_meta_sgd();
    case AlgorithmKind::generalized_meta_sgd:
      return make_generalized_meta_sgd({.mu = *settings.mu, .per_layer = !*settings.whole_theta});
    case AlgorithmKind::tanml:
      return make_similarity(settings);
  }
  throw Error("the algorithm is not one of AlgorithmKind's");
}

BayesianHead make_head(const Settings& settings, const NumericTable& table) {
  return {.classes = table.classes > 0,
          .prototypes = settings.prototypes.value_or(1),
          .process = settings.has(Part::process),
          .warp = settings.has(Part::warp),
          .time_input = table.time_input};
}

/// The group of parameters that the algorithm learns.
const char* adaptation_group(AlgorithmKind algorithm) {
  return algorithm == AlgorithmKind::meta_sgd ? "alpha" : algorithm == AlgorithmKind::tanml ? "psi" : "W";
}

void add_default_training(const Settings& settings, const NumericTable& table, TrainOptions& options) {
  AdamOptions& adam = options.adam;
  // The groups that are not named hold logarithms and logits, which have far to go.
  adam.learning_rate = 0.05;
  if (table.classes == 0 || settings.has(Part::process)) adam.group_rates["effects"] = 0.01;
  if (settings.prototypes > 1U) adam.group_rates["prototypes"] = 0.04;
  adam.beta2 = 0.99;
  if (settings.has(Part::fresh_splits)) options.splits = table.time_input ? Splits::ordered : Splits::random;
  if (settings.has(Part::shrinkage))
    options.uncertain = {"theta0", "psi", "prototypes", "effects", "relevance"};
}

}  // namespace

AlgorithmPtr make_algorithm(const Settings& settings) {
  const AlgorithmPtr first = make_first_step(settings);
  return settings.has(Part::final_step) ? with_final_step(first) : first;
}

Learner make_learner(const Settings& settings, const NumericTable& table, const Scaling& scaling) {
  Learner learner{.predictor = make_predictor(settings, scaling),
                  .algorithm = make_algorithm(settings),
                  .loss = table.classes == 0 ? squared_error : cross_entropy};
  if (settings.recipe == Recipe::standard) learner.head = make_head(settings, table);
  return learner;
}

TrainOptions make_train_options(const Settings& settings, const RunOptions& run) {
  TrainOptions options{.iterations = *settings.iterations,
                       .adam = {.group_rates = {{"theta0", *settings.learning_rate}}},
                       .seed = *settings.seed,
                       .device = run.device,
                       .precision = *settings.precision,
                       .note = run.note};
  if (settings.adaptation_rate)
    options.adam.group_rates[adaptation_group(*settings.algorithm)] = *settings.adaptation_rate;
  if (settings.kernel_rate) options.adam.group_rates["kernel"] = *settings.kernel_rate;
  if (settings.has(Part::schedule)) options.adam.schedule = Schedule::cosine;
  if (settings.has(Part::clipping)) options.adam.clip_norm = 1;
  return options;
}

TrainOptions make_table_train_options(const Settings& settings, const NumericTable& table,
                                      const RunOptions& run) {
  TrainOptions options = make_train_options(settings, run);
  if (settings.recipe == Recipe::standard) add_default_training(settings, table, options);
  return options;
}

}  // namespace tanml::meta::detail
