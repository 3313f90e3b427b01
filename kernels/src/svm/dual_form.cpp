#include "svm/dual_form.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "m_kernels/monomials.hpp"
#include "m_kernels/tuple.hpp"
#include "tanml/autodiff/device.hpp"

namespace tanml::kernels::detail {
namespace {

std::size_t entries(std::size_t points, std::size_t order) {
  return static_cast<std::size_t>(multiset_count(points, order));
}

/// In the order of for_each_multiset, a symmetric tensor is a block for each point n: the tensor of one order
/// less, over points 0 to n, of the entries whose largest index is n.
std::vector<double> symmetric_tensor(const MKernel& kernel, const Matrix& x, std::size_t order) {
  const Matrix tuples = multiset_tuples(kernel, x, order - 1);
  std::vector<double> tensor(entries(x.rows(), order));
  for (std::size_t n = 0; n < x.rows(); ++n) {
    const auto block = std::span(tensor).subspan(entries(n, order), entries(n + 1, order - 1));
    kernel_values(kernel, tuples, tuple_of(kernel, {x.row(n)}), block);
  }
  return tensor;
}

/// Adds Σⱼ αⱼ T[S ∪ {j}] to result[S], for every multiset S of order − 1 of the first `points` points.
void contract(Values tensor, std::size_t order, std::size_t points, Values alpha, std::span<double> result) {
  if (order == 1) {
    result.front() += dot(alpha, tensor.first(alpha.size()));
    return;
  }
  std::size_t block_start = 0;
  std::size_t result_start = 0;
  for (std::size_t n = 0; n < points; ++n) {
    const Values block = tensor.subspan(block_start, entries(n + 1, order - 1));
    // Either j is the largest index, n, or it is a smaller one and n stays in S.
    if (n < alpha.size()) add_scaled(result, alpha[n], block);
    contract(block, order - 1, n + 1, alpha.first(std::min(n, alpha.size())), result.subspan(result_start));
    block_start += block.size();
    result_start = block.size();
  }
}

std::string gibibytes(double bytes) { return fmt::format("{:.3g} GiB", bytes / (1 << 30)); }

}  // namespace

Cost::Cost(const MKernel& kernel, std::size_t q, std::size_t points, std::size_t dimensions) {
  const auto n = static_cast<double>(points);
  const double tensor = multiset_count(points, 2 * q);
  const double tensor_work = tensor * static_cast<double>(4 * q) + n * n * n / 3;
  const double features = Monomials::count(kernel, dimensions);
  const double side = std::min(n, features);
  const double feature_work = 2 * n * features * side + side * side * side / 3;

  explicit_features = feature_work < tensor_work;
  terms = explicit_features ? features : tensor;
  work = std::min(feature_work, tensor_work);
  const double tuples = multiset_count(points, 2 * q - 1) * static_cast<double>(dimensions + 2);
  bytes = sizeof(double) *
          (explicit_features ? (4 * n + 16) * features + side * side : tensor + tuples + 3 * n * n);
}

void check_memory(const MKernel& kernel, std::size_t q, std::size_t points, std::size_t dimensions,
                  std::size_t max_bytes) {
  const Cost cost(kernel, q, points, dimensions);
  const auto available = static_cast<double>(autodiff::memory_limit());
  const double limit = std::min(static_cast<double>(max_bytes), available);
  if (cost.bytes <= limit) return;

  std::size_t fitting = 0;
  while (Cost(kernel, q, fitting + 1, dimensions).bytes <= limit) ++fitting;
  throw Error(fmt::format(
      "a q = {} machine on {} points needs {} for {:.3g} {}, but {} {}: {} points would fit", q, points,
      gibibytes(cost.bytes), cost.terms, cost.explicit_features ? "features" : "kernel values",
      limit < available ? "the limit is" : "this process may have", gibibytes(limit), fitting));
}

DualForm::DualForm(const MKernel& kernel, std::size_t q, const Matrix& x) : order_(2 * q), points_(x.rows()) {
  if (Cost(kernel, q, x.rows(), x.columns()).explicit_features) {
    const Monomials monomials(kernel, x.columns());
    const Vector scales = std::pow(to_vector(monomials.squared_weights()), 1 / order());
    features_ = Matrix(points_, monomials.size());
    for (std::size_t i = 0; i < points_; ++i)
      add_scaled(features_.row(i), 1, Vector(scales * monomials(x.row(i))));
  } else {
    tensor_ = symmetric_tensor(kernel, x, order_);
  }
  const Values numbers = tensor_.empty() ? features_.values() : Values(tensor_);
  if (!std::all_of(numbers.begin(), numbers.end(), [](double value) { return std::abs(value) < 1e100; })) {
    throw Error("the kernel overflows on these points: scale them to [-1, 1], or lower nu or the degree");
  }
}

Curvature DualForm::curvature(const Vector& alpha) const {
  return tensor_.empty() ? from_features(alpha) : from_tensor(alpha);
}

Curvature DualForm::from_tensor(const Vector& alpha) const {
  Values tensor = tensor_;
  std::vector<double> contracted;
  for (std::size_t order = order_; order > 2; --order) {
    std::vector<double> next(entries(points_, order - 1));
    contract(tensor, order, points_, alpha, next);
    contracted = std::move(next);
    tensor = contracted;
  }
  Matrix matrix(points_, points_);
  for (std::size_t i = 0, entry = 0; i < points_; ++i) {
    for (std::size_t j = 0; j <= i; ++j) matrix(i, j) = matrix(j, i) = tensor[entry++];
  }
  return {std::move(matrix)};
}

Curvature DualForm::from_features(const Vector& alpha) const {
  const Vector scales = std::pow(std::abs(transposed_product(features_, alpha)), order() / 2 - 1);
  Matrix factor = features_;
  for (std::size_t i = 0; i < points_; ++i) {
    for (std::size_t k = 0; k < scales.size(); ++k) factor(i, k) *= scales[k];
  }
  return {std::move(factor), true};
}

}  // namespace tanml::kernels::detail
