#include "learner/algorithms/table.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta {
namespace {

using detail::numbered;

class MetaSgd final : public Algorithm {
 public:
  Parameters initial_parameters(const Setup& setup, Random& random) const override {
    Parameters parameters;
    for (std::size_t layer = 0; layer < setup.theta0.size(); ++layer) {
      parameters[numbered("alpha", layer)] = detail::initial_step_sizes(setup.theta0[layer].size(), random);
    }
    return parameters;
  }

  Adapted adapt(const Episode& episode) const override {
    Layers theta = episode.theta0();
    const Layers g = episode.support_gradient(theta);
    for (std::size_t layer = 0; layer < theta.size(); ++layer) {
      theta[layer] = theta[layer] + -episode.parameters().at(numbered("alpha", layer)) * g[layer];
    }
    return {.theta = theta};
  }
};

}  // namespace

AlgorithmPtr make_meta_sgd() { return std::make_shared<MetaSgd>(); }

namespace detail {

extern const AlgorithmRow meta_sgd_row{
    .add_defaults =
        [](const Settings& /*chosen*/, Settings& settings) {
          settings.adaptation_rate = ByRecipe{.standard = 1e-3, .paper = 1e-5, .images = 0.01}.of(settings);
          if (settings.ways) settings.frozen->clear();
        },
    .constants = [](const Settings& /*settings*/) { return Constants{}; },
    .make = [](const Constants& /*constants*/) { return make_meta_sgd(); }};

}  // namespace detail
}  // namespace tanml::meta
