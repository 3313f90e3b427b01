#include "experiments/linear/gaussian_choices.hpp"

#include <fmt/format.h>

#include <utility>

#include "tanml/autodiff/ops.hpp"

namespace tanml::apps::experiments {
namespace {

using namespace meta;
using autodiff::Keep;

/// Maps rows of descriptors, given those of the training tasks.
using Rescaling = Var (*)(const Var& rows, const Var& references);

/// So that σ² counts in mean squared distances between two training tasks.
Var by_spread(const Var& rows, const Var& references) {
  return rows / sqrt(2 * mean(sum(square(references - mean(references, 0)), 1)));
}

Var to_unit_length(const Var& rows, const Var& /*references*/) {
  return rows / sqrt(sum(square(rows), 1, Keep::yes));
}

/// The Gaussian kernel on rescaled gradients.
class RescaledGaussian final : public kernels::Kernel {
 public:
  RescaledGaussian(Rescaling rescale, double sigma2)
      : rescale_(rescale), gaussian_(kernels::gaussian_kernel(sigma2)) {}

  Var matrix(const kernels::Comparison& descriptors, const std::vector<Var>& parameters) const override {
    const Var& references = descriptors.reference;
    return gaussian_->matrix({rescale_(descriptors.batch, references), rescale_(references, references)},
                             parameters);
  }

 private:
  Rescaling rescale_;
  kernels::KernelPtr gaussian_;
};

}  // namespace

std::vector<Row> gaussian_choices(const PaperRecipe& paper, const std::vector<double>& published) {
  const auto rescaled = [](Rescaling rescale, double sigma2) {
    return std::make_shared<RescaledGaussian>(rescale, sigma2);
  };
  const std::vector<std::pair<std::string, kernels::KernelPtr>> readings{
      {"σ² = 0.5", kernels::gaussian_kernel(paper.sigma2)},
      {"σ² = 0.5 spreads", rescaled(by_spread, paper.sigma2)},
      {"σ² = 2 spreads", rescaled(by_spread, 2)},
      {"unit descriptors, σ² = 0.5", rescaled(to_unit_length, paper.sigma2)},
      {"unit descriptors, σ² = 2", rescaled(to_unit_length, 2)}};

  std::vector<Row> rows;
  for (const auto& [reading, kernel] : readings) {
    Training training = paper.gaussian();
    training.learner.algorithm = make_tanml({.kernel = kernel, .mu = paper.mu});
    rows.push_back({as_method(reading, training), published});
    training.options.adam.learning_rate *= 20;
    rows.push_back({as_method(reading + ", 20 times Ψ's rate", training), published});
    training.stops_early = true;
    training.options.adam.group_rates["theta0"] *= 20;
    rows.push_back({as_method(reading + ", 20 times both rates, stopped", training), published});
  }
  return rows;
}

}  // namespace tanml::apps::experiments
