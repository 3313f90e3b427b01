#include "learner/algorithms/table.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta {
namespace {

using detail::numbered;

class MetaSgd final : public Algorithm {
 public:
  explicit MetaSgd(std::size_t steps) : steps_(steps) {}

  Parameters initial_parameters(const Setup& setup, Random& random) const override {
    Parameters parameters;
    for (std::size_t layer = 0; layer < setup.theta0.size(); ++layer) {
      parameters[numbered("alpha", layer)] = detail::initial_step_sizes(setup.theta0[layer].size(), random);
    }
    return parameters;
  }

  Adapted adapt(const Episode& episode) const override {
    Layers theta = episode.theta0();
    for (std::size_t step = 0; step < steps_; ++step) {
      const Layers g = episode.support_gradient(theta);
      for (std::size_t layer = 0; layer < theta.size(); ++layer) {
        theta[layer] = theta[layer] + -episode.parameters().at(numbered("alpha", layer)) * g[layer];
      }
    }
    return {.theta = theta};
  }

 private:
  std::size_t steps_;
};

}  // namespace

AlgorithmPtr make_meta_sgd() { return make_multi_step_meta_sgd(1); }

AlgorithmPtr make_multi_step_meta_sgd(std::size_t steps) {
  check_inner_loop(0, steps);
  return std::make_shared<MetaSgd>(steps);
}

namespace detail {

extern const AlgorithmRow meta_sgd_row{
    .add_defaults =
        [](const Settings& chosen, Settings& settings) {
          // Unset unless it is asked for, as in the models and checkpoints of version 1.
          settings.inner_steps = chosen.inner_steps;
          settings.adaptation_rate = ByRecipe{.standard = 1e-3, .paper = 1e-5, .images = 0.01}.of(settings);
          if (settings.ways) settings.frozen->clear();
        },
    .constants = [](const Settings& settings) { return copy_settings(settings, {"inner-steps"}); },
    .make =
        [](const Constants& constants) {
          return make_multi_step_meta_sgd(
              constants.contains("inner-steps") ? constant<std::size_t>(constants, "inner-steps") : 1);
        }};

}  // namespace detail
}  // namespace tanml::meta
