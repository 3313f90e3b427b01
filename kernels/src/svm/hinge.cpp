// With a = yα in (0, penalty), the barrier −μ Σ (log a + log(penalty − a)) is followed to μ = 0 by
// primal-dual Newton steps. Unlike coordinate methods, it takes a few dozen steps whatever q, C and the
// conditioning are.
#include <algorithm>

#include "svm/training.hpp"

namespace tanml::kernels::detail {
namespace {

constexpr int max_steps = 200;
/// For the gap between the primal and the dual value, relative to Σa, which is of their size.
constexpr double tolerance = 1e-10;
/// What will do where rounding errors allow no more.
constexpr double loose_tolerance = 1e-4;

/// How much of a step keeps all of `values` well above 0.
double step_length(const Vector& values, const Vector& step) {
  double length = 1;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (step[i] < 0) length = std::min(length, -0.995 * values[i] / step[i]);
  }
  return length;
}

/// Strictly within the bounds, with the same total for each class.
Vector starting_point(const DualForm& form, const Vector& y, double penalty) {
  const double balance = y.sum() / static_cast<double>(y.size());
  const Vector direction = y - balance;
  return direction * std::min(penalty / 4, best_multiple(form, direction, y));
}

/// How far the primal value is from minus the dual's, which bounds the error of both.
double duality_gap(const Iterate& at, double bias, const Vector& y, double penalty) {
  double losses = 0;
  for (std::size_t i = 0; i < y.size(); ++i) losses += std::max(0.0, 1 - y[i] * (at.fitted[i] + bias));
  return std::abs(at.form_value() + penalty * losses - dot(y, at.alpha));
}

/// The barrier never lets a coefficient reach 0, as those of points beyond the margin should.
Vector with_exact_zeros(const Iterate& at, double bias, const Vector& y) {
  Vector alpha = at.alpha;
  const double negligible = 1e-7 * std::abs(alpha).max();
  for (std::size_t i = 0; i < y.size(); ++i) {
    if (std::abs(alpha[i]) < negligible && y[i] * (at.fitted[i] + bias) > 1) alpha[i] = 0;
  }
  return alpha;
}

}  // namespace

std::optional<Solution> solve_hinge(const DualForm& form, const Vector& y, double penalty) {
  const auto count = static_cast<double>(y.size());
  Iterate at(form, starting_point(form, y, penalty));
  // The multipliers of the lower and the upper bounds.
  const double first_mu = dot(y, at.alpha) / count;
  Vector lower = first_mu / (y * at.alpha);
  Vector upper = first_mu / (penalty - y * at.alpha);

  std::optional<Solution> best;
  double best_gap = loose_tolerance;
  double length = 0;
  double gap = 0;
  double bias = 0;
  for (int steps = 0; steps < max_steps && best_gap > tolerance; ++steps) {
    const Vector a = y * at.alpha;
    const Vector room = penalty - a;
    // After a short step, the iterate needs to find the central path again more than it needs a lower μ.
    const double shrink = std::max(0.05, (1 - length) * (1 - length));
    // For q > 1 the multipliers can run ahead of α, so μ also keeps in step with the true gap.
    const double mu = std::max(shrink * (dot(a, lower) + dot(room, upper)), 0.01 * gap) / (2 * count);
    const auto barrier = [&](const Iterate& point) {
      const Vector inside = y * point.alpha;
      return point.form_value() / form.order() - inside.sum() -
             mu * std::log(inside * (penalty - inside)).sum();
    };

    const auto system = NewtonSystem::of(at.curvature, form.order() - 1, lower / a + upper / room);
    if (!system) break;
    // Solving for the change in the bias keeps the right-hand side small, and its rounding errors with it.
    const auto [step, bias_step] = system->solve_balanced(y - at.fitted - bias + y * (mu / a - mu / room));
    bias += bias_step;
    const Vector a_step = y * step;
    const Vector lower_step = (mu - lower * a_step) / a - lower;
    const Vector upper_step = (mu + upper * a_step) / room - upper;

    const double value = barrier(at);
    length = std::min(step_length(a, a_step), step_length(room, -a_step));
    Iterate next(form, at.alpha + length * step);
    while (length > 1e-8 && !(barrier(next) <= value + 1e-12 * std::abs(value))) {
      length /= 2;
      next = Iterate(form, at.alpha + length * step);
    }
    if (!(length > 1e-8)) break;
    at = std::move(next);
    lower += step_length(lower, lower_step) * lower_step;
    upper += step_length(upper, upper_step) * upper_step;

    gap = duality_gap(at, bias, y, penalty);
    const double size = dot(y, at.alpha);
    if (gap >= best_gap * size) continue;
    best_gap = gap / size;
    const Iterate sparse(form, with_exact_zeros(at, bias, y));
    const bool harmless = duality_gap(sparse, bias, y, penalty) < 0.1 * loose_tolerance * size;
    best = {harmless ? sparse.alpha : at.alpha, bias};
  }
  return best;
}

}  // namespace tanml::kernels::detail
