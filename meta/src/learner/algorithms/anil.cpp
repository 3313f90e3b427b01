// ANIL, of Raghu, Raghu, Bengio and Vinyals, arXiv 1909.09157.
#include <algorithm>

#include "tanml/autodiff/derivatives.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/algorithm.hpp"

namespace tanml::meta {
namespace {

class Anil final : public Algorithm {
 public:
  explicit Anil(const AnilOptions& options) : options_(options) {}

  Adapted adapt(const Episode& episode) const override {
    const Layers& theta0 = episode.theta0();
    const std::size_t shared = theta0.size() - std::min(options_.layers, theta0.size());
    // The layers before the last stay shared, so all tasks' features are computed together, and once.
    const auto whole = [&](const Layers& last) {
      Layers theta = theta0;
      std::copy(last.rbegin(), last.rend(), theta.rbegin());
      return theta;
    };
    const auto loss = [&](const Layers& last) { return episode.support_loss(whole(last)); };

    Layers last;
    for (std::size_t layer = shared; layer < theta0.size(); ++layer)
      last.push_back(per_task(theta0[layer], episode.support().x.tasks()));
    for (std::size_t step = 0; step < options_.steps; ++step) {
      const Layers g = autodiff::value_and_grad(loss, last).gradients;
      for (std::size_t layer = 0; layer < last.size(); ++layer) last[layer] -= options_.alpha * g[layer];
    }
    return {.theta = whole(last)};
  }

 private:
  AnilOptions options_;
};

}  // namespace

AlgorithmPtr make_anil(const AnilOptions& options) {
  check_inner_loop(options.alpha, options.steps);
  if (options.layers == 0) throw Error("layers is 0, but must be at least 1");
  return std::make_shared<Anil>(options);
}

}  // namespace tanml::meta
