// A new algorithm: checked against differences, trained, saved, and compared with others.
#include <tanml/autodiff/ops.hpp>
#include <tanml/meta/adapter.hpp>
#include <tanml/meta/cross_validation.hpp>
#include <tanml/meta/trainer.hpp>

#include <cmath>
#include <iostream>

using namespace tanml::meta;

/// A task is tensors: 5 points of y = A sin(x + φ) to adapt to, and 10 to be judged on.
Task sinusoid(Random& random) {
  const double amplitude = random.uniform(0.1, 5);
  const double phase = random.uniform(0, 3.14);
  const auto with_targets = [&](const Tensor& x) {
    Points points{x, x};
    for (double& y : points.y.values<double>()) y = amplitude * std::sin(y + phase);
    return points;
  };
  return {with_targets(random.uniform_tensor({5, 1}, -5, 5)),
          with_targets(random.uniform_tensor({10, 1}, -5, 5))};
}

/// Two steps θ ← θ − α g / √(1 + ‖g‖²) in each layer, with log α learned.
struct NormalisedSteps : Algorithm {
  Parameters initial_parameters(const Setup& /*setup*/, Random& /*random*/) const override {
    return {{"rate", Tensor::full({}, -2)}};
  }
  Adapted adapt(const Episode& episode) const override {
    Layers theta = episode.theta0();
    for (int step = 0; step < 2; ++step) {
      const Layers g = episode.support_gradient(theta);
      for (std::size_t i = 0; i < g.size(); ++i)
        theta[i] -= exp(episode.parameters().at("rate")) * g[i] / sqrt(1 + sum(square(g[i])));
    }
    return {.theta = theta};
  }
};

int main() {
  const PredictorPtr network = make_mlp({.widths = {1, 20, 20, 1}, .activation = Activation::tanh});
  const AlgorithmPtr mine = std::make_shared<NormalisedSteps>();
  Trainer few({network, mine}, draw_tasks(sinusoid, 3, /*seed=*/0), {},
              {.precision = tanml::autodiff::Precision::float64});
  std::cout << check_gradient(few);

  const std::vector<Task> test = draw_tasks(sinusoid, 500, /*seed=*/1);
  const TrainOptions options{.iterations = 1000, .adam = {0.01}, .batches = fresh_tasks(sinusoid)};
  for (const auto& [name, algorithm] :
       {std::pair("normalised steps", mine), {"MAML", make_maml({.steps = 2})}, {"iMAML", make_imaml()}}) {
    save_parameters("trained.safetensors", Trainer({network, algorithm}, {}, {}, options).train());
    Adapter adapter({network, algorithm}, load_parameters("trained.safetensors"));
    const Estimate error = estimate_mean(adapter.losses(test));
    std::cout << name << ": " << error.mean << " ± " << error.margin << '\n';
  }
}
