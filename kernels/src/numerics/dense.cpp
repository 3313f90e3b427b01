#include "numerics/dense.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace tanml::kernels::detail {
namespace {

using Eigen::Index;

// Eigen sees each matrix transposed, in the column-major order that its solvers are fastest in.
Eigen::Map<Eigen::MatrixXd> transpose_of(Matrix& a) {
  return {a.values().data(), static_cast<Index>(a.columns()), static_cast<Index>(a.rows())};
}

Eigen::Map<const Eigen::MatrixXd> transpose_of(const Matrix& a) {
  return {a.values().data(), static_cast<Index>(a.columns()), static_cast<Index>(a.rows())};
}

Eigen::Map<const Eigen::VectorXd> view(Values v) { return {v.data(), static_cast<Index>(v.size())}; }

}  // namespace

void Matrix::add_row(Values row) {
  values_.insert(values_.end(), row.begin(), row.end());
  columns_ = row.size();
  ++rows_;
}

void Matrix::add_rows(const Matrix& more) {
  for (std::size_t i = 0; i < more.rows(); ++i) add_row(more.row(i));
}

Matrix Matrix::select_rows(std::span<const std::size_t> chosen) const {
  Matrix result(0, columns_);
  for (const std::size_t i : chosen) result.add_row(row(i));
  return result;
}

void Matrix::add_to_diagonal(const Vector& diagonal) {
  for (std::size_t i = 0; i < rows_; ++i) (*this)(i, i) += diagonal[i];
}

Matrix Matrix::transposed() const {
  Matrix result(columns_, rows_);
  transpose_of(result) = transpose_of(*this).transpose();
  return result;
}

Vector select_values(Values values, std::span<const std::size_t> chosen) {
  Vector result(chosen.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) result[i] = values[chosen[i]];
  return result;
}

double dot(Values a, Values b) { return view(a).dot(view(b)); }

void add_scaled(std::span<double> total, double factor, Values x) {
  for (std::size_t i = 0; i < x.size(); ++i) total[i] += factor * x[i];
}

Vector product(const Matrix& a, Values v) {
  Vector result(a.rows());
  for (std::size_t i = 0; i < a.rows(); ++i) result[i] = dot(a.row(i), v);
  return result;
}

Vector transposed_product(const Matrix& a, Values v) {
  Vector result(a.columns());
  for (std::size_t i = 0; i < a.rows(); ++i) add_scaled(result, v[i], a.row(i));
  return result;
}

Matrix row_products(const Matrix& a) {
  Matrix result(a.rows(), a.rows());
  transpose_of(result).noalias() = transpose_of(a).transpose() * transpose_of(a);
  return result;
}

std::optional<Cholesky> Cholesky::of(Matrix a) {
  auto transpose = transpose_of(a);
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>, Eigen::Upper> in_place(transpose);
  if (in_place.info() != Eigen::Success || !transpose.diagonal().allFinite()) return std::nullopt;
  return Cholesky(std::move(a));
}

Vector Cholesky::solve(Vector b) const {
  for (std::size_t i = 0; i < size(); ++i)
    b[i] = (b[i] - dot(lower_.row(i).first(i), Values(b).first(i))) / lower_(i, i);
  for (std::size_t i = size(); i-- > 0;) {
    b[i] /= lower_(i, i);
    add_scaled(b, -b[i], lower_.row(i).first(i));
  }
  return b;
}

Vector Cholesky::inverse_forms(Matrix rows) const {
  if (size() == 0) return Vector(rows.rows());
  transpose_of(lower_).transpose().triangularView<Eigen::Lower>().solveInPlace(transpose_of(rows));
  Vector forms(rows.rows());
  for (std::size_t i = 0; i < rows.rows(); ++i) forms[i] = dot(rows.row(i), rows.row(i));
  return forms;
}

Vector Cholesky::inverse_diagonal() const {
  // Column j of L⁻¹ is zero above row j. Leaving those rows out saves two thirds of the work.
  constexpr Index block = 32;
  const auto lower = transpose_of(lower_).transpose();
  Vector diagonal(size());
  for (Index first = 0; first < lower.rows(); first += block) {
    const Index rest = lower.rows() - first;
    Eigen::MatrixXd columns = Eigen::MatrixXd::Identity(rest, std::min(block, rest));
    lower.bottomRightCorner(rest, rest).triangularView<Eigen::Lower>().solveInPlace(columns);
    for (Index j = 0; j < columns.cols(); ++j)
      diagonal[static_cast<std::size_t>(first + j)] = columns.col(j).squaredNorm();
  }
  return diagonal;
}

double Cholesky::log_determinant() const {
  double sum = 0;
  for (std::size_t i = 0; i < size(); ++i) sum += std::log(lower_(i, i));
  return 2 * sum;
}

}  // namespace tanml::kernels::detail
