#include "learner/algorithms/table.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta {
namespace {

class Maml final : public Algorithm {
 public:
  explicit Maml(const MamlOptions& options) : options_(options) {}

  Adapted adapt(const Episode& episode) const override {
    Layers theta = episode.theta0();
    for (std::size_t step = 0; step < options_.steps; ++step) {
      const Layers gradient = episode.support_gradient(theta);
      for (std::size_t layer = 0; layer < theta.size(); ++layer) {
        const Var g = options_.hessian_free ? stop_gradient(gradient[layer]) : gradient[layer];
        theta[layer] = theta[layer] + -options_.alpha * g;
      }
    }
    return {.theta = theta};
  }

 private:
  MamlOptions options_;
};

}  // namespace

AlgorithmPtr make_maml(const MamlOptions& options) {
  check_inner_loop(options.alpha, options.steps);
  return std::make_shared<Maml>(options);
}

namespace detail {

extern const AlgorithmRow maml_row{
    .add_defaults =
        [](const Settings& /*chosen*/, Settings& settings) {
          settings.inner_rate = ByRecipe{.standard = 1e-3, .paper = 1e-3, .images = 0.3}.of(settings);
          settings.inner_steps = 1;
          settings.hessian_free = false;
          if (settings.ways) settings.frozen->clear();
        },
    .constants =
        [](const Settings& settings) {
          return copy_settings(settings, {"inner-rate", "inner-steps", "hessian-free"});
        },
    .make =
        [](const Constants& constants) {
          return make_maml({.alpha = constant<double>(constants, "inner-rate"),
                            .steps = constant<std::size_t>(constants, "inner-steps"),
                            .hessian_free = constant<bool>(constants, "hessian-free")});
        }};

}  // namespace detail
}  // namespace tanml::meta
