#include "experiments/methods.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "experiments/points.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/settings.hpp"

namespace tanml::apps::experiments {
namespace {

using namespace meta;

Predict adapting(const Learner& learner, const Parameters& parameters, const autodiff::Device& device) {
  return [adapter = std::make_shared<Adapter>(learner, parameters, device)](std::span<const Task> tasks) {
    return adapter->predict(tasks);
  };
}

/// The mean over the algorithm's regressions.
Tensor mean_similarity(Adapter adapter, std::span<const Task> tasks) {
  const autodiff::Tape tape;
  std::vector<Var> matrices;
  for (const Tensor& matrix : adapter.similarity(tasks, tasks)) matrices.push_back(tape.constant(matrix));
  return evaluate(mean(autodiff::stack(matrices), 0), autodiff::cpu_device({.threads = 1}));
}

Training with_rates(const PaperRecipe& recipe, AlgorithmPtr algorithm, double theta0_rate,
                    double other_rate) {
  return {.learner = {.predictor = recipe.predictor, .algorithm = std::move(algorithm), .loss = recipe.loss},
          .options = {.adam = {.learning_rate = other_rate, .group_rates = {{"theta0", theta0_rate}}}},
          .stops_early = recipe.stops_early};
}

Settings paper_settings(Settings chosen) {
  chosen.recipe = Recipe::paper;
  return chosen.completed();
}

/// Every appendix has the same rates for TANML.
Training with_kernel(const PaperRecipe& recipe, const kernels::KernelPtr& kernel, KernelKind kind) {
  const Settings rates = paper_settings({.kernel = kind});
  Training training = with_rates(recipe, make_tanml({.kernel = kernel, .mu = recipe.mu}),
                                 *rates.learning_rate, *rates.adaptation_rate);
  training.compares_tasks = true;
  return training;
}

}  // namespace

Fitted fit(Training training, const Trial& trial) {
  TrainOptions& options = training.options;
  options.iterations = trial.iterations;
  options.validation_interval = std::clamp<std::size_t>(trial.iterations / 200, 1, 100);
  options.seed = trial.seed;
  options.device = trial.device;
  const bool validates = training.stops_early && !trial.tasks.validation.empty();
  Trainer trainer(training.learner, trial.tasks.training,
                  validates ? std::span(trial.tasks.validation) : std::span<const Task>(), options);
  if (training.algorithm_at_test) training.learner.algorithm = training.algorithm_at_test;
  const auto report = [&](std::size_t done) {
    trial.report(done, trial.iterations,
                 [&] { return adapting(training.learner, trainer.parameters(), trial.device); });
    return true;
  };
  // Without validation tasks a trainer reports too seldom for the early part of a learning curve.
  for (std::size_t done = 0; !validates && done < trial.iterations; report(done)) {
    const std::size_t block = std::min(std::clamp<std::size_t>(done / 2, 10, 500), trial.iterations - done);
    trainer.step(block);
    done += block;
  }
  const Parameters parameters =
      trainer.train([&](const Progress& progress) { return report(progress.iteration); });

  Fitted fitted{adapting(training.learner, parameters, trial.device)};
  if (training.compares_tasks) {
    fitted.similarity = [learner = training.learner, parameters, &all = trial.tasks.training,
                         device = trial.device](std::size_t tasks) {
      return mean_similarity(Adapter(learner, parameters, device), std::span(all).first(tasks));
    };
  }
  return fitted;
}

Method as_method(std::string name, Training training) {
  return {std::move(name),
          [training = std::move(training)](const Trial& trial) { return fit(training, trial); }};
}

PaperRecipe appendix_d(PredictorPtr predictor) {
  return {.predictor = std::move(predictor),
          .inner_rate = 0.01,
          .maml_rate = 5e-4,
          .meta_sgd_rate = 5e-4,
          .alpha_rate = 1e-6,
          .mu = 0.1,
          .sigma2 = 0.5};
}

PaperRecipe appendix_e(PredictorPtr predictor) {
  const Settings maml = paper_settings({.algorithm = AlgorithmKind::maml});
  const Settings meta_sgd = paper_settings({.algorithm = AlgorithmKind::meta_sgd});
  const Settings gaussian = paper_settings({.kernel = KernelKind::gaussian});
  return {.predictor = std::move(predictor),
          .inner_rate = *maml.inner_rate,
          .maml_rate = *maml.learning_rate,
          .meta_sgd_rate = *meta_sgd.learning_rate,
          .alpha_rate = *meta_sgd.adaptation_rate,
          .mu = *gaussian.mu,
          .sigma2 = *gaussian.sigma2};
}

Training PaperRecipe::maml() const {
  return with_rates(*this, make_maml({.alpha = inner_rate}), maml_rate, 0);
}

Training PaperRecipe::meta_sgd() const {
  return with_rates(*this, make_meta_sgd(), meta_sgd_rate, alpha_rate);
}

Training PaperRecipe::generalized_meta_sgd() const {
  return with_rates(*this, make_generalized_meta_sgd({.mu = mu}), meta_sgd_rate, alpha_rate);
}

Training PaperRecipe::gaussian() const {
  return with_kernel(*this, kernels::gaussian_kernel(sigma2), KernelKind::gaussian);
}

Training PaperRecipe::cosine() const {
  return with_kernel(*this, kernels::cosine_kernel(), KernelKind::cosine);
}

std::vector<Row> PaperRecipe::rows(const std::vector<std::vector<double>>& published) const {
  return {{as_method("MAML", maml()), published.at(0)},
          {as_method("Meta-SGD", meta_sgd()), published.at(1)},
          {as_method("Generalized Meta-SGD", generalized_meta_sgd())},
          {as_method("TANML, Gaussian", gaussian()), published.at(2)},
          {as_method("TANML, cosine", cosine()), published.at(3)}};
}

Method PaperRecipe::without_adaptation() const {
  return {"no adaptation",
          [training = with_rates(*this, make_maml({.steps = 0}), maml_rate, 0)](const Trial& trial) {
            Draw pooled{.validation = trial.tasks.validation};
            for (const Task& task : trial.tasks.training)
              pooled.training.push_back({.query = all_points(task)});
            return fit(training, {pooled, trial.iterations, trial.seed, trial.device, trial.report});
          }};
}

}  // namespace tanml::apps::experiments
