#include "optimizer/priors/plain_covariance.hpp"

#include <cmath>

#include "m_kernels/profile.hpp"
#include "numerics/local_search.hpp"

namespace tanml::kernels::detail {
namespace {

/// The deviation of each setting's log length from the common one.
constexpr double aspect_deviation = 0.5;

}  // namespace

double usual_length(const Space& space) { return 0.3 * std::sqrt(static_cast<double>(space.settings())); }

Matrix plain_covariances(const Matrix& a, const Matrix& b, const Vector& lengths) {
  const Matrix axes = b.transposed();
  const Vector factors = -0.5 / (lengths * lengths);
  Matrix values(a.rows(), b.rows());
  for (std::size_t i = 0; i < a.rows(); ++i) {
    for (std::size_t d = 0; d < lengths.size(); ++d) {
      const double coordinate = a(i, d);
      const double factor = factors[d];
      for (std::size_t j = 0; j < b.rows(); ++j)
        values(i, j) += factor * std::pow(coordinate - axes(d, j), 2);
    }
  }
  apply_profile({.family = Family::squared_exponential, .nu = 1}, values.values());
  return values;
}

Matrix PlainFit::covariances(const Matrix& a, const Matrix& b) const {
  Matrix values = plain_covariances(a, b, length * aspect);
  for (double& value : values.values()) value += 1;
  return values;
}

std::optional<Posterior> PlainFit::posterior(const Matrix& x, const Vector& y) const {
  Matrix gram = covariances(x, x);
  gram.add_to_diagonal(Vector(noise, x.rows()));
  return Posterior::of(std::move(gram), y);
}

double plain_log_evidence(const std::optional<Posterior>& posterior) {
  if (!posterior) return -1e9;
  const double count = prior_runs + static_cast<double>(posterior->coefficients().size());
  return -(posterior->log_determinant() + count * std::log(prior_runs + posterior->misfit())) / 2;
}

PlainFit PlainFit::of(const Space& space, const Matrix& x, const Vector& y) {
  // The search is over each setting's log length, and one more coordinate for the noise.
  const std::size_t settings = space.settings();
  const auto common_part = [&](Values logs) {
    return to_vector(logs.first(settings)).sum() / static_cast<double>(settings);
  };
  const auto own_parts = [&](Values logs) {
    return Vector(to_vector(logs.first(settings)) - common_part(logs));
  };
  const auto fit_at = [&](Values logs) {
    return PlainFit{.length = usual_length(space) * std::exp(common_part(logs)),
                    .aspect = std::exp(space.per_coordinate(own_parts(logs))),
                    .noise = 1e-4 * std::exp(2.5 * logs.back())};
  };
  const auto log_posterior = [&](Values logs) {
    const Vector own = own_parts(logs) / aspect_deviation;
    const double evidence = plain_log_evidence(fit_at(logs).posterior(x, y));
    return evidence - (std::pow(common_part(logs), 2) + dot(own, own)) / 2;
  };
  Vector start(settings + 1);
  start[settings] = 1.5;
  const Climb search{
      .low = -3, .high = 3, .first_step = 0.7, .last_step = 0.05, .max_evaluations = 20 * start.size()};
  return fit_at(climb(log_posterior, start, search).point);
}

}  // namespace tanml::kernels::detail
