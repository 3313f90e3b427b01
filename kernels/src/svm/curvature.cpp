#include "svm/curvature.hpp"

#include <cmath>

namespace tanml::kernels::detail {

Vector Curvature::operator*(const Vector& v) const {
  return factored ? product(matrix, transposed_product(matrix, v)) : product(matrix, v);
}

std::optional<NewtonSystem> NewtonSystem::of(const Curvature& curvature, double scale,
                                             const Vector& diagonal) {
  const Vector scales = 1.0 / std::sqrt(diagonal);
  Matrix scaled_factor;
  Matrix system;
  if (curvature.factored && curvature.matrix.columns() < curvature.matrix.rows()) {
    scaled_factor = curvature.matrix;
    for (std::size_t i = 0; i < scales.size(); ++i) {
      for (double& value : scaled_factor.row(i)) value *= std::sqrt(scale) * scales[i];
    }
    system = row_products(scaled_factor.transposed());
    system.add_to_diagonal(Vector(1.0, system.rows()));
  } else {
    system = curvature.factored ? row_products(curvature.matrix) : curvature.matrix;
    for (double& value : system.values()) value *= scale;
    system.add_to_diagonal(diagonal);
  }
  std::optional<Cholesky> cholesky = Cholesky::of(std::move(system));
  if (!cholesky) return std::nullopt;
  return NewtonSystem(std::move(*cholesky), scales, std::move(scaled_factor));
}

Vector NewtonSystem::solve(const Vector& b) const {
  if (!low_rank()) return cholesky_.solve(b);
  // Woodbury: (I + UUᵀ)⁻¹ = I − U(I + UᵀU)⁻¹Uᵀ
  const Vector scaled = scales_ * b;
  return scales_ *
         (scaled - product(scaled_factor_, cholesky_.solve(transposed_product(scaled_factor_, scaled))));
}

NewtonSystem::Step NewtonSystem::solve_balanced(const Vector& b) const {
  const Vector free = solve(b);
  const Vector shift = solve(Vector(1.0, b.size()));
  const double multiplier = free.sum() / shift.sum();
  return {free - multiplier * shift, multiplier};
}

Vector NewtonSystem::balanced_inverse_diagonal() const {
  const Vector ones(1.0, scales_.size());
  Vector diagonal;
  if (low_rank()) {
    diagonal = scales_ * scales_ * (1.0 - cholesky_.inverse_forms(scaled_factor_));
  } else {
    diagonal = cholesky_.inverse_diagonal();
  }
  const Vector shift = solve(ones);
  return diagonal - shift * shift / shift.sum();
}

}  // namespace tanml::kernels::detail
