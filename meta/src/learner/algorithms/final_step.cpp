#include <utility>

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta {
namespace {

using detail::numbered;

class FinalStep final : public detail::AlgorithmWithSpecs {
 public:
  explicit FinalStep(AlgorithmPtr first) : first_(std::move(first)) {}

  ParameterSpecs parameter_specs(const Setup& setup, Random& random) const override {
    constexpr double log_step = -5;
    ParameterSpecs specs = first_->parameter_specs(setup, random);
    for (std::size_t layer = 0; layer < setup.theta0.size(); ++layer) {
      specs[numbered("step", layer)] = {.start = Tensor::full({}, log_step), .on_update = OnUpdate::refit};
    }
    return specs;
  }

  std::vector<Var> describe(const Episode& episode) const override { return first_->describe(episode); }

  Adapted adapt(const Episode& episode) const override {
    Adapted adapted = first_->adapt(episode);
    const Layers g = episode.support_gradient(adapted.theta);
    for (std::size_t layer = 0; layer < g.size(); ++layer) {
      adapted.theta[layer] =
          adapted.theta[layer] - exp(episode.parameters().at(numbered("step", layer))) * g[layer];
    }
    return adapted;
  }

  Var penalty(const ParameterVars& parameters) const override { return first_->penalty(parameters); }

  Var predict(const Episode& episode, const Layers& theta, const Var& x) const override {
    return first_->predict(episode, theta, x);
  }

  Var objective(const Episode& episode, const Layers& theta, const Query& query) const override {
    return first_->objective(episode, theta, query);
  }

  std::vector<Var> similarity(const Episode& episode, const std::vector<Var>& others) const override {
    return first_->similarity(episode, others);
  }

 private:
  AlgorithmPtr first_;
};

}  // namespace

AlgorithmPtr with_final_step(AlgorithmPtr algorithm) {
  if (!algorithm) throw Error("a final step needs an algorithm to follow, but got a null pointer");
  return std::make_shared<FinalStep>(std::move(algorithm));
}

}  // namespace tanml::meta
