// Training a machine, by one of two duals. In both, `penalty` is C/N and Σα = 0.
#pragma once

#include <optional>

#include "svm/dual_form.hpp"
#include "tanml/kernels/svm.hpp"

namespace tanml::kernels::detail {

void check_q(std::size_t q);

/// The points of a problem. Throws for data that no kernel or C could be trained on.
Matrix checked_problem(const Tensor& x, Values y, const SvmOptions& options);

/// `form` is that of these options and points. Empty if rounding errors keep the solver from converging.
std::optional<Machine> fit(const DualForm& form, const Matrix& x, const Vector& y, const SvmOptions& options);

struct Solution {
  Vector alpha;
  double bias = 0;
};

/// Minimises Q/2q + αᵀα/(2 · penalty) − yᵀα by damped Newton steps. Empty if rounding errors prevent it.
std::optional<Solution> solve_ridge(const DualForm& form, const Vector& y, double penalty);

/// Minimises Q/2q − yᵀα with 0 ≤ yᵢαᵢ ≤ penalty, by an interior-point method. Both classes must occur.
/// Empty if rounding errors prevent it.
std::optional<Solution> solve_hinge(const DualForm& form, const Vector& y, double penalty);

/// What a ridge machine with q = 1 gets wrong at each point if it is trained on all the others.
std::optional<Vector> leave_one_out_residuals(const DualForm& form, const Vector& y, double penalty);

/// A point of the dual, with what both solvers need there.
struct Iterate {
  Iterate(const DualForm& form, Vector coefficients)
      : alpha(std::move(coefficients)), curvature(form.curvature(alpha)), fitted(curvature * alpha) {}

  double form_value() const { return dot(alpha, fitted); }

  Vector alpha;
  Curvature curvature;
  /// g less the bias, at each training point.
  Vector fitted;
};

/// The t at which Q/2q − yᵀα is least along α = t · direction, or infinity.
inline double best_multiple(const DualForm& form, const Vector& direction, const Vector& y) {
  const double value = Iterate(form, direction).form_value();
  return value > 0 ? std::pow(dot(y, direction) / value, 1 / (form.order() - 1)) : HUGE_VAL;
}

}  // namespace tanml::kernels::detail
