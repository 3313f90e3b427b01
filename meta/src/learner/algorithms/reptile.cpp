// Reptile, of Nichol, Achiam and Schulman, arXiv 1803.02999.
#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/algorithm.hpp"

namespace tanml::meta {
namespace {

class Reptile final : public Algorithm {
 public:
  explicit Reptile(const StepOptions& options) : options_(options) {}

  /// θ counts as a constant, so the gradient of the penalty ‖θ0 − θ‖² / 2α is (θ0 − θ) / α.
  Adapted adapt(const Episode& episode) const override {
    const auto loss = [&](const Layers& theta) { return episode.support_loss(theta); };
    Layers theta = gradient_steps(episode, loss, episode.theta0(), options_);
    Var distance = 0;
    for (std::size_t layer = 0; layer < theta.size(); ++layer) {
      theta[layer] = stop_gradient(theta[layer]);
      distance += sum(square(episode.theta0()[layer] - theta[layer]));
    }
    return {.theta = theta, .penalty = distance / (2 * options_.alpha)};
  }

 private:
  StepOptions options_;
};

}  // namespace

AlgorithmPtr make_reptile(const StepOptions& options) {
  check_inner_loop(options.alpha, options.steps);
  if (options.alpha == 0 || options.steps == 0)
    throw Error("Reptile learns from how far its steps go, so alpha and steps must be above 0");
  return std::make_shared<Reptile>(options);
}

}  // namespace tanml::meta
