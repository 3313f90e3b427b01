// ANIL, of Raghu, Raghu, Bengio and Vinyals, arXiv 1909.09157.
#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/algorithm.hpp"

namespace tanml::meta {
namespace {

/// The features do not depend on a layer if they are still shared when each task has its own copy of it.
std::vector<std::size_t> layers_after_features(const Episode& episode) {
  if (!episode.has_features()) return {episode.theta0().size() - 1};
  const Var& x = episode.support().x;
  const Var shared_rows = x.tape().constant(Tensor::full(x.shape(), 0));
  std::vector<std::size_t> layers;
  for (std::size_t layer = 0; layer < episode.theta0().size(); ++layer) {
    Layers theta = episode.theta0();
    theta[layer] = per_task(theta[layer], x.tasks());
    if (episode.features(theta, shared_rows).tasks().shared()) layers.push_back(layer);
  }
  if (layers.empty())
    throw Error("ANIL adapts the layers that follow the features, but there is none that is not frozen");
  return layers;
}

class Anil final : public Algorithm {
 public:
  explicit Anil(const StepOptions& options) : options_(options) {}

  Adapted adapt(const Episode& episode) const override {
    const std::vector<std::size_t> adapted = layers_after_features(episode);
    // The other layers stay shared, so the features are computed once for all the steps.
    const auto whole = [&](const Layers& own) {
      Layers theta = episode.theta0();
      for (std::size_t i = 0; i < own.size(); ++i) theta[adapted[i]] = own[i];
      return theta;
    };
    Layers start;
    for (const std::size_t layer : adapted) start.push_back(episode.theta0()[layer]);
    const auto loss = [&](const Layers& own) { return episode.support_loss(whole(own)); };
    return {.theta = whole(gradient_steps(episode, loss, start, options_))};
  }

 private:
  StepOptions options_;
};

}  // namespace

AlgorithmPtr make_anil(const StepOptions& options) {
  check_inner_loop(options.alpha, options.steps);
  return std::make_shared<Anil>(options);
}

}  // namespace tanml::meta
