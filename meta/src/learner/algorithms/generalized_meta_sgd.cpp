#include <fmt/format.h>

#include "learner/algorithms/table.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta {
namespace {

using namespace detail;

/// [I; −diag α]
Tensor meta_sgd_matrix(const Tensor& alpha) {
  const std::size_t size = alpha.size();
  Tensor matrix = Tensor::full({2 * size, size}, 0);
  for (std::size_t i = 0; i < size; ++i) {
    matrix.values<double>()[i * size + i] = 1;
    matrix.values<double>()[(size + i) * size + i] = -alpha[i];
  }
  return matrix;
}

/// Wᵀ[θ0; g], where a vector stands for the α of [I; −diag α].
Var apply(const Var& w, const Var& theta0, const Var& g) {
  if (w.shape().size() == 1) return theta0 - w * g;
  const std::size_t size = theta0.size();
  // The first half is the same for all tasks, so it is computed once.
  return matmul(theta0, slice(w, 0, 0, size)) + matmul(g, slice(w, 0, size, 2 * size));
}

class GeneralizedMetaSgd final : public Algorithm {
 public:
  explicit GeneralizedMetaSgd(const GeneralizedMetaSgdOptions& options) : options_(options) {}

  Parameters initial_parameters(const Setup& setup, Random& random) const override {
    Parameters parameters;
    for (const Tensor& block : to_blocks(setup.theta0, options_.per_layer)) {
      const Tensor alpha = initial_step_sizes(block.size(), random);
      const bool dense = block.size() <= options_.widest_dense_layer;
      if (!dense) {
        setup.note(
            fmt::format("{} parameters are too many for a dense W (at most {}), so they take Meta-SGD's "
                        "diagonal form",
                        block.size(), options_.widest_dense_layer));
      }
      parameters.emplace(numbered("W", parameters.size()), dense ? meta_sgd_matrix(alpha) : alpha);
    }
    return parameters;
  }

  Adapted adapt(const Episode& episode) const override {
    std::vector<Var> theta = to_blocks(episode.theta0(), options_.per_layer);
    const std::vector<Var> g = to_blocks(episode.support_gradient(episode.theta0()), options_.per_layer);
    for (std::size_t block = 0; block < theta.size(); ++block) {
      theta[block] = apply(episode.parameters().at(numbered("W", block)), theta[block], g[block]);
    }
    return {.theta = to_layers(theta, episode.theta0())};
  }

  Var penalty(const ParameterVars& parameters) const override {
    Var total = 0;
    for (const Var& w : numbered_parameters(parameters, "W")) total = total + sum(square(w));
    return options_.mu * total;
  }

 private:
  GeneralizedMetaSgdOptions options_;
};

}  // namespace

AlgorithmPtr make_generalized_meta_sgd(const GeneralizedMetaSgdOptions& options) {
  check_not_negative("mu", options.mu);
  return std::make_shared<GeneralizedMetaSgd>(options);
}

namespace detail {

// The paper gives it no values, so it takes TANML's μ and Meta-SGD's rates.
extern const AlgorithmRow generalized_meta_sgd_row{
    .add_defaults =
        [](const Settings& /*chosen*/, Settings& settings) {
          settings.mu = ByRecipe{.standard = 0.01, .paper = 0.01, .images = 0}.of(settings);
          settings.whole_theta = false;
          settings.adaptation_rate = ByRecipe{.standard = 1e-3, .paper = 1e-5, .images = 3e-4}.of(settings);
        },
    .constants =
        [](const Settings& settings) {
          return copy_settings(settings, {"mu", "whole-theta"});
        },
    .make =
        [](const Constants& constants) {
          return make_generalized_meta_sgd({.mu = constant<double>(constants, "mu"),
                                            .per_layer = !constant<bool>(constants, "whole-theta")});
        }};

}  // namespace detail
}  // namespace tanml::meta
