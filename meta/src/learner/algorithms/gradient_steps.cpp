#include <fmt/format.h>

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta {
namespace {

/// Twice Polyak's step, which lands on the minimum of a parabola whose least value is 0.
Var at_most_polyak(double alpha, const autodiff::ValueAndGrad& at) {
  Var squares = 0;
  for (const Var& g : at.gradients) squares += sum(square(g));
  return select(alpha * squares > 2 * at.value, 2 * at.value / squares, alpha);
}

}  // namespace

void check_inner_loop(double alpha, std::size_t steps) {
  constexpr std::size_t most_steps = 1000;
  detail::check_not_negative("alpha", alpha);
  detail::check_option("steps", steps, steps <= most_steps, fmt::format("at most {}", most_steps));
}

Layers gradient_steps(const Episode& episode, const autodiff::MultiFunction& loss, Layers theta,
                      const StepOptions& options) {
  check_inner_loop(options.alpha, options.steps);
  for (std::size_t step = 0; step < options.steps; ++step) {
    const autodiff::ValueAndGrad at = episode.value_and_grad(loss, theta);
    const Var size = options.capped ? at_most_polyak(options.alpha, at) : options.alpha;
    for (std::size_t layer = 0; layer < theta.size(); ++layer) theta[layer] -= size * at.gradients[layer];
  }
  return theta;
}

}  // namespace tanml::meta
