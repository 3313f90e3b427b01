// Reptile, of Nichol, Achiam and Schulman, arXiv 1803.02999.
#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/algorithm.hpp"

namespace tanml::meta {
namespace {

class Reptile final : public Algorithm {
 public:
  explicit Reptile(const ReptileOptions& options)
      : alpha_(options.alpha), descent_(make_maml({.alpha = options.alpha, .steps = options.steps})) {}

  Adapted adapt(const Episode& episode) const override {
    Layers theta = descent_->adapt(episode).theta;
    for (Var& layer : theta) layer = stop_gradient(layer);
    return {.theta = theta};
  }

  /// θ counts as a constant, so the gradient of ‖θ0 − θ‖² / 2α is (θ0 − θ) / α. The query's loss adds nothing
  /// to that, but trains what is never adapted: frozen layers and a head.
  Var objective(const Episode& episode, const Layers& theta, const Query& query) const override {
    Var distance = 0;
    for (std::size_t layer = 0; layer < theta.size(); ++layer)
      distance += sum(square(episode.theta0()[layer] - stop_gradient(theta[layer])));
    return distance / (2 * alpha_) + query.loss(theta);
  }

 private:
  double alpha_;
  AlgorithmPtr descent_;
};

}  // namespace

AlgorithmPtr make_reptile(const ReptileOptions& options) {
  if (options.alpha == 0 || options.steps == 0)
    throw Error("Reptile learns from how far its steps go, so alpha and steps must be above 0");
  return std::make_shared<Reptile>(options);
}

}  // namespace tanml::meta
