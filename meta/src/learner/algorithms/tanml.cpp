#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta {
namespace {

using namespace detail;

double mean_square(const Tensor& values) {
  double total = 0;
  for (std::size_t i = 0; i < values.size(); ++i) total += values[i] * values[i];
  return total / static_cast<double>(values.size());
}

class Tanml final : public AlgorithmWithSpecs {
 public:
  explicit Tanml(TanmlOptions options) : options_(std::move(options)) {}

  ParameterSpecs parameter_specs(const Setup& setup, Random& random) const override {
    ParameterSpecs specs;
    const std::vector<Tensor> blocks = to_blocks(setup.theta0, options_.per_layer);
    for (std::size_t block = 0; block < blocks.size(); ++block) {
      // Where all tasks are alike, θ = Σψ starts as large as θ0. At Ψ = 0 a network would get no gradient.
      const double bound = std::sqrt(3 * mean_square(blocks[block]) / static_cast<double>(setup.tasks));
      add_regression(block, random.uniform_tensor({setup.tasks, blocks[block].size()}, -bound, bound),
                     *options_.kernel, specs);
    }
    return specs;
  }

  /// The usual descriptor is [θ0; g], but θ0 is the same for all tasks and joins it as a prefix.
  std::vector<Var> describe(const Episode& episode) const override {
    if (!options_.descriptor)
      return to_blocks(episode.support_gradient(episode.theta0()), options_.per_layer);
    std::vector<Var> descriptors = options_.descriptor(episode);
    const std::size_t regressions = options_.per_layer ? episode.theta0().size() : 1;
    if (descriptors.size() != regressions) {
      throw Error(fmt::format("the descriptor gave {} vectors, but must give one for each of {} regressions",
                              descriptors.size(), regressions));
    }
    return descriptors;
  }

  Adapted adapt(const Episode& episode) const override {
    const std::vector<Var> theta0 = to_blocks(episode.theta0(), options_.per_layer);
    std::vector<Var> theta;
    Var rkhs_norm = 0;
    for (std::size_t block = 0; block < theta0.size(); ++block) {
      const Var& psi = episode.parameters().at(numbered("psi", block));
      const Var& references = episode.references()[block];
      // The training tasks are the references, so all their rows of KΨ come from one symmetric K.
      const Var batch = episode.training() ? references : autodiff::stack({episode.descriptors()[block]});
      const Var rows = options_.kernel->regress(compare(batch, references, theta0[block]), psi,
                                                kernel_parameters(episode, block));
      theta.push_back(episode.training() ? episode.own_row(rows) : flatten(rows));
      if (episode.training() && options_.regularizer == Regularizer::rkhs) {
        rkhs_norm = rkhs_norm + sum(psi * rows, 1);  // tr(ΨᵀKΨ) = Σᵢ ψᵢ·θᵢ
      }
    }
    const Var own_norm = rkhs_norm.shape().empty() ? rkhs_norm : episode.own_row(rkhs_norm);
    return {.theta = to_layers(theta, episode.theta0()), .penalty = options_.mu * own_norm};
  }

  Var penalty(const ParameterVars& parameters) const override {
    Var total = 0;
    for (const Var& psi : numbered_parameters(parameters, "psi")) {
      if (options_.regularizer == Regularizer::l1) total = total + sum(abs(psi));
      if (options_.regularizer == Regularizer::l2) total = total + sum(square(psi));
    }
    return options_.mu * total;
  }

  std::vector<Var> similarity(const Episode& episode, const std::vector<Var>& others) const override {
    const std::vector<Var> theta0 = to_blocks(episode.theta0(), options_.per_layer);
    std::vector<Var> rows;
    for (std::size_t block = 0; block < theta0.size(); ++block) {
      const Var own = autodiff::stack({episode.descriptors()[block]});
      rows.push_back(flatten(options_.kernel->matrix(compare(own, others[block], theta0[block]),
                                                     kernel_parameters(episode, block))));
    }
    return rows;
  }

 private:
  kernels::Comparison compare(const Var& batch, const Var& references, const Var& theta0) const {
    return {batch, references, options_.descriptor ? std::nullopt : std::optional(theta0)};
  }

  TanmlOptions options_;
};

}  // namespace

AlgorithmPtr make_tanml(TanmlOptions options) {
  check_not_negative("mu", options.mu);
  if (!options.kernel) throw Error("TANML needs a kernel, but got a null pointer");
  return std::make_shared<Tanml>(std::move(options));
}

}  // namespace tanml::meta
