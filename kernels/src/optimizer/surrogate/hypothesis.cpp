#include "optimizer/surrogate/hypothesis.hpp"

#include <array>
#include <cmath>

#include "optimizer/priors/plain_covariance.hpp"

namespace tanml::kernels::detail {
namespace {

/// How far the objective may depart from a trend, over the trend's own deviation.
constexpr std::array residuals{0.1, 0.3, 0.9};
/// The prior probability that it follows one upside down.
constexpr double reversal_chance = 0.05;

}  // namespace

std::vector<Blend> blends(const OptimizerOptions& options, const Auxiliary& auxiliary,
                          const History& history) {
  if (auxiliary.useful().empty()) return {{}};
  if (auxiliary.is_population()) {
    // Until results differ, doubts of the experiments could only send a first batch to their worst corners.
    const double reversal = history.varies() ? reversal_chance : 0;
    const double half = static_cast<double>(auxiliary.useful().size()) / 2;
    std::vector<Blend> list{{.trend = 0.9, .centred = true, .reversal = reversal, .prior = half},
                            {.trend = 0.3, .centred = true, .reversal = reversal, .prior = half}};
    // The objective is as likely to follow none of them as any one.
    if (history.varies()) list.push_back({});
    return list;
  }
  if (options.covariance == CovarianceChoice::tuned) return {{.tuned = 1}, {.tuned = 1, .unit = true}};
  // Each keeps a little of the plain covariance, so that it can learn what the auxiliary data has missed.
  std::vector<Blend> list{
      {.tuned = 0.9}, {.tuned = 0.999}, {.tuned = 0.9, .unit = true}, {.tuned = 0.999, .unit = true}};
  if (options.trend) {
    list.push_back({.tuned = 0.15, .unit = true, .trend = 0.75, .prior = 2});
    list.push_back({.tuned = 0.01, .unit = true, .trend = 0.98, .prior = 2});
  }
  // Before any run, the auxiliary data is as likely to help as not.
  list.push_back({.prior = options.trend ? 8.0 : 4.0});
  return list;
}

Matrix Hypothesis::covariances(const Sites& sites, const Sites& runs) const {
  Matrix values = plain_covariances(sites.x(), runs.x(), lengths);
  for (double& value : values.values()) value = 1 + blend.plain() * value;
  if (blend.tuned > 0) {
    const auto scales = [&](const Sites& of) {
      return blend.unit ? Vector(1.0 / std::sqrt(of.tuned_variances())) : Vector(1.0, of.size());
    };
    const Vector site_scales = blend.tuned * scales(sites);
    const Vector run_scales = scales(runs);
    for (std::size_t i = 0; i < values.rows(); ++i) {
      for (std::size_t j = 0; j < values.columns(); ++j)
        values(i, j) += sites.tuned(i, j) * site_scales[i] * run_scales[j];
    }
  }
  if (blend.trend > 0) {
    const double share = blend.trend / static_cast<double>(sites.trends().columns());
    for (std::size_t i = 0; i < values.rows(); ++i)
      add_scaled(values.row(i), share, product(runs.trends(), sites.trends().row(i)));
  }
  return values;
}

Vector Hypothesis::variances(const Sites& sites) const {
  Vector values(2 - blend.trend, sites.size());
  if (blend.tuned > 0 && !blend.unit) values += blend.tuned * (sites.tuned_variances() - 1.0);
  for (std::size_t i = 0; blend.trend > 0 && i < sites.size(); ++i) {
    const Values trends = sites.trends().row(i);
    values[i] += blend.trend * dot(trends, trends) / static_cast<double>(trends.size());
  }
  return values;
}

std::vector<Centre> centres(const Blend& blend, std::size_t trends) {
  if (!blend.centred) return {{}};
  std::vector<Centre> list;
  for (const double sign : {1, -1}) {
    const double chance = sign > 0 ? 1 - blend.reversal : blend.reversal;
    if (chance == 0) continue;
    const double log_prior = std::log(chance / static_cast<double>(trends * residuals.size()));
    for (std::size_t trend = 0; trend < trends; ++trend) {
      for (const double residual : residuals) list.push_back({trend, sign, residual, log_prior});
    }
  }
  return list;
}

}  // namespace tanml::kernels::detail
