// Implicit MAML, of Rajeswaran, Finn, Kakade and Levine, arXiv 1909.04630.
#include <cmath>
#include <string>

#include "tanml/autodiff/derivatives.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/meta/algorithm.hpp"

namespace tanml::meta {
namespace {

/// A⁻¹b. It stops for good at a direction in which A does not curve upwards, as it may in a network.
Var conjugate_gradients(const autodiff::Function& times_a, const Var& b, std::size_t steps) {
  Var x = 0;
  Var residual = b;
  Var direction = b;
  for (std::size_t step = 0; step < steps; ++step) {
    const Var product = times_a(direction);
    const Var curvature = sum(direction * product);
    const Var before = sum(square(residual));
    const Var going = (curvature > 0) * (before > 0);
    const Var length = select(going, before / curvature, 0);
    x += length * direction;
    residual -= length * product;
    direction = select(going, residual + sum(square(residual)) / before * direction, 0);
  }
  return x;
}

/// Undoes `concatenate`.
Layers cut_into(const Var& whole, const std::vector<std::size_t>& sizes) {
  Layers layers;
  for (std::size_t begin = 0; const std::size_t size : sizes) {
    layers.push_back(slice(whole, 0, begin, begin + size));
    begin += size;
  }
  return layers;
}

class Imaml final : public Algorithm {
 public:
  explicit Imaml(const ImamlOptions& options) : options_(options) {}

  Adapted adapt(const Episode& episode) const override {
    Layers theta = episode.theta0();
    for (std::size_t step = 0; step < options_.steps; ++step) {
      const Layers r = slope(episode, theta);
      for (std::size_t layer = 0; layer < r.size(); ++layer)
        theta[layer] = stop_gradient(theta[layer] - options_.alpha * r[layer]);
    }
    return {.theta = as_minimum(episode, theta)};
  }

 private:
  /// r = ∇L(θ) + λ(θ − θ0), which is 0 at the minimum.
  Layers slope(const Episode& episode, const Layers& theta) const {
    Layers r = episode.support_gradient(theta);
    for (std::size_t layer = 0; layer < r.size(); ++layer)
      r[layer] += options_.lambda * (theta[layer] - episode.theta0()[layer]);
    return r;
  }

  /// θ itself, with the derivative that keeps r at 0 whatever moves it: dθ = −(H + λI)⁻¹ dr.
  Layers as_minimum(const Episode& episode, const Layers& theta) const {
    std::vector<std::size_t> sizes;
    for (const Var& layer : theta) sizes.push_back(layer.size());
    auto [function, arguments] = episode.pure_support_loss();
    arguments.insert(arguments.begin(), {concatenate(slope(episode, theta), 0), concatenate(theta, 0)});

    const auto backward = [loss = function, sizes, options = options_](const std::vector<Var>& in, const Var& minimum, const Var& cotangent) {
      const auto at = [&](const Var& point) { return loss(cut_into(point, sizes), {in.begin() + 2, in.end()}); };
      const auto times_a = [&](const Var& v) { return hessian_vector_product(at, minimum, v) + options.lambda * v; };
      std::vector<Var> cotangents(in.size());
      cotangents[0] = -conjugate_gradients(times_a, cotangent, options.cg_steps);
      return cotangents;
    };
    const auto second = [](const std::vector<Var>& in) { return in[1]; };
    return cut_into(autodiff::custom_vjp(second, backward)(arguments), sizes);
  }

  ImamlOptions options_;
};

}  // namespace

AlgorithmPtr make_imaml(const ImamlOptions& options) {
  constexpr std::size_t most_cg_steps = 1000;
  check_inner_loop(options.alpha, options.steps);
  if (options.steps == 0) throw Error("steps is 0, but iMAML needs at least 1");
  if (!std::isfinite(options.lambda) || options.lambda <= 0)
    throw Error("lambda is " + to_string(Tensor({}, {options.lambda})) + ", but must be finite and above 0");
  if (options.cg_steps == 0 || options.cg_steps > most_cg_steps)
    throw Error("cg_steps is " + std::to_string(options.cg_steps) + ", but must be from 1 to " + std::to_string(most_cg_steps));
  return std::make_shared<Imaml>(options);
}

}  // namespace tanml::meta
