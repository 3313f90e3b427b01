#include <fmt/core.h>

#include "learner/parts.hpp"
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
  constexpr std::size_t most_steps = 1000;
  detail::check_not_negative("alpha", options.alpha);
  if (options.steps > most_steps) {
    throw Error(fmt::format("steps is {}, but must be at most {}", options.steps, most_steps));
  }
  return std::make_shared<Maml>(options);
}

}  // namespace tanml::meta
