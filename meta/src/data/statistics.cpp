#include "data/statistics.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>

namespace tanml::meta::detail {

double quantile_of(Numbers values, double share) {
  if (values.empty()) return 0;
  const auto below = static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  const auto place = values.begin() + std::min(below, std::ssize(values) - 1);
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

void LeastSquares::add(std::span<const double> x, double y, double weight) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double own = weight * x[i];
    if (own == 0) continue;
    moments_[i] += own * y;
    for (std::size_t j = 0; j <= i; ++j) products_[i * x.size() + j] += own * x[j];
  }
}

Numbers LeastSquares::solve(std::span<const double> penalties) const {
  const Eigen::Index size = std::ssize(moments_);
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Map(products_.data(), size, size).transpose();
  matrix.diagonal() += Eigen::VectorXd::Map(penalties.data(), size);
  const Eigen::VectorXd solution = matrix.ldlt().solve(Eigen::VectorXd::Map(moments_.data(), size));
  return {solution.begin(), solution.end()};
}

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace tanml::meta::detail
