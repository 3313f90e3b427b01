// Dense linear algebra. Eigen does the work, but stays in one source file: it adds many seconds to each that
// includes it.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <valarray>
#include <vector>

namespace tanml::kernels::detail {

using Vector = std::valarray<double>;
using Values = std::span<const double>;

inline Vector to_vector(Values values) {
  return values.empty() ? Vector() : Vector(values.data(), values.size());
}

/// Row-major. A set of points has a row for each.
class Matrix {
 public:
  Matrix() = default;
  /// All zeros.
  Matrix(std::size_t rows, std::size_t columns) : rows_(rows), columns_(columns), values_(rows * columns) {}

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }

  double& operator()(std::size_t row, std::size_t column) { return values_[row * columns_ + column]; }
  double operator()(std::size_t row, std::size_t column) const { return values_[row * columns_ + column]; }
  std::span<double> row(std::size_t row) { return values().subspan(row * columns_, columns_); }
  Values row(std::size_t row) const { return values().subspan(row * columns_, columns_); }
  std::span<double> values() { return values_; }
  Values values() const { return values_; }

  void add_row(Values row);
  void add_rows(const Matrix& more);
  Matrix select_rows(std::span<const std::size_t> chosen) const;
  void add_to_diagonal(const Vector& diagonal);
  Matrix transposed() const;

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::vector<double> values_;
};

Vector select_values(Values values, std::span<const std::size_t> chosen);

double dot(Values a, Values b);
/// total += factor · x
void add_scaled(std::span<double> total, double factor, Values x);

/// A v
Vector product(const Matrix& a, Values v);
/// Aᵀ v
Vector transposed_product(const Matrix& a, Values v);
/// A Aᵀ
Matrix row_products(const Matrix& a);

/// A = L Lᵀ
class Cholesky {
 public:
  /// Reads only the lower triangle. Empty unless the matrix is positive definite.
  static std::optional<Cholesky> of(Matrix a);

  /// A⁻¹ b
  Vector solve(Vector b) const;
  /// bᵀ A⁻¹ b for each row b.
  Vector inverse_forms(Matrix rows) const;
  /// Of A⁻¹.
  Vector inverse_diagonal() const;
  double log_determinant() const;
  std::size_t size() const { return lower_.rows(); }

 private:
  explicit Cholesky(Matrix lower) : lower_(std::move(lower)) {}

  Matrix lower_;
};

}  // namespace tanml::kernels::detail
