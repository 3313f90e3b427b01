#include <algorithm>

#include "svm/training.hpp"

namespace tanml::kernels::detail {
namespace {

constexpr int max_newton_steps = 200;
/// Relative to the objective. Newton's method converges quadratically, so the step that promises less than
/// this leaves an error in α of about the same size.
constexpr double gain_tolerance = 1e-12;
/// What will do where rounding errors hide any further gain.
constexpr double loose_gain_tolerance = 1e-6;

}  // namespace

std::optional<Solution> solve_ridge(const DualForm& form, const Vector& y, double penalty) {
  if (y.min() == y.max()) return Solution{Vector(y.size()), y[0]};
  const double mean = y.sum() / static_cast<double>(y.size());
  const Vector centred = y - mean;
  const auto objective = [&](const Iterate& at) {
    return at.form_value() / form.order() + dot(at.alpha, at.alpha) / (2 * penalty) - dot(centred, at.alpha);
  };

  // At α = 0 a form of higher order has no curvature, and the first step would overshoot by far.
  Iterate at(form, centred * std::min(penalty, best_multiple(form, centred, centred)));
  for (int count = 0; count < max_newton_steps; ++count) {
    const auto system = NewtonSystem::of(at.curvature, form.order() - 1, Vector(1 / penalty, y.size()));
    if (!system) return std::nullopt;
    const Vector residual = centred - at.fitted - at.alpha / penalty;
    const auto [step, bias] = system->solve_balanced(residual);
    const double promise = dot(Vector(residual - bias), step);
    const double value = objective(at);
    if (form.order() == 2 || promise <= gain_tolerance * std::abs(value))
      return Solution{at.alpha + step, mean + bias};

    for (double length = 1;; length /= 2) {
      Iterate next(form, at.alpha + length * step);
      if (objective(next) < value - 0.1 * length * promise) {
        at = std::move(next);
        break;
      }
      if (promise <= loose_gain_tolerance * std::abs(value)) return Solution{at.alpha + step, mean + bias};
      if (length < 1e-12) return std::nullopt;
    }
  }
  return std::nullopt;
}

std::optional<Vector> leave_one_out_residuals(const DualForm& form, const Vector& y, double penalty) {
  const auto system = NewtonSystem::of(form.curvature(Vector(y.size())), 1, Vector(1 / penalty, y.size()));
  if (!system) return std::nullopt;
  return Vector(system->solve_balanced(y).x / system->balanced_inverse_diagonal());
}

}  // namespace tanml::kernels::detail
