#include "tanml/kernels/gaussian_process.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "gaussian_process/posterior.hpp"
#include "m_kernels/profile.hpp"
#include "m_kernels/tuple.hpp"
#include "numerics/points.hpp"

namespace tanml::kernels {

using namespace detail;

std::optional<Posterior> Posterior::of(Matrix gram, const Vector& y) {
  std::optional<Cholesky> cholesky = Cholesky::of(std::move(gram));
  if (!cholesky) return std::nullopt;
  return Posterior(std::move(*cholesky), y);
}

Posterior::Moments Posterior::at(Matrix covariances, const Vector& variances) const {
  Moments moments{.means = product(covariances, coefficients_)};
  moments.variances = variances - cholesky_.inverse_forms(std::move(covariances));
  for (double& variance : moments.variances) variance = std::max(variance, 0.0);
  return moments;
}

Covariance covariance(const MKernel& kernel) {
  check(kernel);
  return [kernel](Values a, Values b) { return kernel_value(kernel, tuple_of(kernel, {a, b})); };
}

GaussianProcess::GaussianProcess(Covariance covariance, const Tensor& x, std::span<const double> y,
                                 double noise_variance)
    : covariance_(std::move(covariance)), x_(x.to(autodiff::Precision::float64)) {
  const Matrix points = checked_points(x, "x");
  check_values(y, points.rows(), "y");
  if (y.size() > max_points) {
    throw Error(fmt::format("a Gaussian process on {} points needs {:.3g} GiB: the limit is {} points",
                            y.size(), std::pow(y.size(), 2) * sizeof(double) / (1 << 30), max_points));
  }
  if (!(std::isfinite(noise_variance) && noise_variance >= 0)) {
    throw Error(fmt::format("the noise variance is {}, but must be 0 or more", noise_variance));
  }

  Matrix gram(y.size(), y.size());
  for (std::size_t i = 0; i < y.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) gram(i, j) = covariance_(points.row(i), points.row(j));
    gram(i, i) += noise_variance;
  }
  std::optional<Posterior> posterior = Posterior::of(std::move(gram), to_vector(y));
  if (!posterior) {
    throw Error(fmt::format(
        "the covariance is not positive definite on these points with a noise variance of {}: raise it",
        noise_variance));
  }
  posterior_ = std::make_shared<Posterior>(std::move(*posterior));
}

Normal GaussianProcess::predict(std::span<const double> point) const {
  const std::size_t count = x_.shape()[0];
  check_values(point, x_.shape()[1], "the point");
  Matrix covariances(1, count);
  for (std::size_t i = 0; i < count; ++i) {
    covariances(0, i) = covariance_(point, x_.values<double>().subspan(i * point.size(), point.size()));
  }
  const auto [means, variances] = posterior_->at(std::move(covariances), {covariance_(point, point)});
  return {means[0], std::sqrt(variances[0])};
}

double GaussianProcess::log_evidence() const {
  const auto count = static_cast<double>(x_.shape()[0]);
  return -(posterior_->misfit() + posterior_->log_determinant() + count * std::log(2 * std::numbers::pi)) / 2;
}

}  // namespace tanml::kernels
