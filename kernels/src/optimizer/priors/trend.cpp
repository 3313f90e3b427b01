#include "optimizer/priors/trend.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/exponentials.hpp"
#include "optimizer/priors/plain_covariance.hpp"
#include "tanml/autodiff/random.hpp"

namespace tanml::kernels::detail {
namespace {

/// The lengths are searched for on so many runs, since each step takes the cube of their number.
constexpr std::size_t searched_runs = 64;

struct FittedExperiment {
  PlainFit fit;
  std::optional<Posterior> posterior;
};

FittedExperiment fit_experiment(const Space& space, const Matrix& x, const Vector& y) {
  const auto on_all_runs = [&](const PlainFit& fit) {
    return FittedExperiment{.fit = fit, .posterior = fit.posterior(x, y)};
  };
  if (y.size() <= searched_runs) return on_all_runs(PlainFit::of(space, x, y));
  const std::vector<std::size_t> order = autodiff::Random(0).permutation(y.size());
  const std::span sample = std::span(order).first(searched_runs);
  FittedExperiment best = on_all_runs(PlainFit::of(space, x.select_rows(sample), select_values(y, sample)));

  // All of the runs may resolve detail that the sample took for noise.
  for (int step = 0; step < 3; ++step) {
    FittedExperiment finer = on_all_runs(
        {.length = best.fit.length * 0.7, .aspect = best.fit.aspect, .noise = best.fit.noise * 0.5});
    if (plain_log_evidence(finer.posterior) <= plain_log_evidence(best.posterior)) break;
    best = std::move(finer);
  }
  return best;
}

}  // namespace

double explained_share(double mean_squared_error, std::size_t count) {
  const auto points = static_cast<double>(count);
  const double error_of_mean = std::pow(points / (points - 1), 2);
  return std::max(0.0, 1 - mean_squared_error / error_of_mean);
}

Trend::Trend(const Space& space, const History& experiment) {
  const Matrix& x = experiment.successes;
  if (x.rows() < least_auxiliary_points || !experiment.varies()) return;
  const auto [fit, posterior] = fit_experiment(space, x, experiment.y);
  if (!posterior) return;
  coefficients_ = posterior->coefficients();
  mean_ = coefficients_.sum();

  const Vector left_out_errors = posterior->left_out_errors();
  tuning_.explained =
      explained_share(dot(left_out_errors, left_out_errors) / static_cast<double>(x.rows()), x.rows());
  tuning_.flat = tuning_.explained < least_explained;

  lengths_ = fit.length * fit.aspect;
  terms_ = Matrix(x.columns() + 1, x.rows());
  for (std::size_t run = 0; run < x.rows(); ++run) {
    const Vector scaled = to_vector(x.row(run)) / lengths_;
    for (std::size_t d = 0; d < x.columns(); ++d) terms_(d, run) = scaled[d];
    terms_(x.columns(), run) = -dot(scaled, scaled) / 2;
  }
}

double Trend::operator()(Values point) const {
  Vector factors(1.0, point.size() + 1);
  for (std::size_t d = 0; d < point.size(); ++d) factors[d] = point[d] / lengths_[d];
  const Values scaled = Values(factors).first(point.size());
  return mean_ + sum_exponentials(terms_, coefficients_, factors, -dot(scaled, scaled) / 2, 1);
}

}  // namespace tanml::kernels::detail
