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

/// Gradient descent with Barzilai and Borwein's step sizes, of at most `longest`. A step that would raise f
/// is tried again at half the size. Fixed steps diverge, as meta-training makes the minimum ever sharper.
Var descend(const autodiff::MultiFunction& f, Var x, Var size, double longest, std::size_t steps) {
  constexpr double rounding = 1e-6;
  autodiff::ValueAndGrad here = value_and_grad(f, {x});
  for (std::size_t step = 0; step < steps; ++step) {
    const Var move = -size * here.gradients[0];
    const autodiff::ValueAndGrad there = value_and_grad(f, {x + move});
    const Var falls = there.value <= here.value + rounding * abs(here.value);
    const Var change = there.gradients[0] - here.gradients[0];
    const Var secant = sum(move * change) / sum(square(change));
    size = select(falls, select(secant > 0, minimum(secant, longest), size), size / 2);
    x = stop_gradient(select(falls, x + move, x));
    here = {select(falls, there.value, here.value), {select(falls, there.gradients[0], here.gradients[0])}};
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
    std::vector<std::size_t> sizes;
    for (const Var& layer : episode.theta0()) sizes.push_back(layer.size());
    const Var theta0 = per_task(concatenate(episode.theta0(), 0), episode.support().x.tasks());
    const auto inner = [&](const std::vector<Var>& theta) {
      return episode.support_loss(cut_into(theta[0], sizes)) +
             options_.lambda / 2 * sum(square(theta[0] - theta0));
    };
    const Var theta = descend(inner, theta0, options_.alpha, 1 / options_.lambda, options_.steps);

    // The slope r is 0 at the minimum. To keep it there, whatever moves it by dr moves θ by −(H + λI)⁻¹ dr.
    const PureLoss loss = episode.pure_support_loss();
    std::vector<Var> arguments{theta, autodiff::value_and_grad(inner, {theta}).gradients[0]};
    arguments.insert(arguments.end(), loss.arguments.begin(), loss.arguments.end());
    const auto backward = [f = loss.function, sizes, options = options_](
                              const std::vector<Var>& in, const Var& minimum, const Var& cotangent) {
      const auto at = [&](const Var& point) { return f(cut_into(point, sizes), {in.begin() + 2, in.end()}); };
      const auto times_a = [&](const Var& v) {
        return hessian_vector_product(at, minimum, v) + options.lambda * v;
      };
      std::vector<Var> cotangents(in.size());
      cotangents[1] = -conjugate_gradients(times_a, cotangent, options.cg_steps);
      return cotangents;
    };
    const auto first = [](const std::vector<Var>& in) { return in[0]; };
    return {.theta = cut_into(autodiff::custom_vjp(first, backward)(arguments), sizes)};
  }

 private:
  ImamlOptions options_;
};

}  // namespace

AlgorithmPtr make_imaml(const ImamlOptions& options) {
  constexpr std::size_t most_cg_steps = 1000;
  check_inner_loop(options.alpha, options.steps);
  if (options.alpha == 0 || options.steps == 0) throw Error("iMAML needs alpha and steps above 0");
  if (!std::isfinite(options.lambda) || options.lambda <= 0)
    throw Error("lambda is " + to_string(Tensor({}, {options.lambda})) + ", but must be finite and above 0");
  if (options.cg_steps == 0 || options.cg_steps > most_cg_steps)
    throw Error("cg_steps is " + std::to_string(options.cg_steps) + ", but must be from 1 to " +
                std::to_string(most_cg_steps));
  return std::make_shared<Imaml>(options);
}

}  // namespace tanml::meta
