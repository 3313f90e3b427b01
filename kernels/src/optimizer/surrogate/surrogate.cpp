#include "optimizer/surrogate/surrogate.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "optimizer/priors/plain_covariance.hpp"

namespace tanml::kernels::detail {
namespace {

constexpr double hypothesis_draws = 8;
/// For each of those. It is enough to keep the unlikely experiments in view at the start.
constexpr double centre_draws = 64;
constexpr std::array noises{1e-7, 1e-4, 1e-2, 2e-1};
/// A run under way is taken as all but exact, or a batch would crowd together where the runs are noisy.
constexpr double pending_noise = 1e-6;

/// The logs of the lengths to try, over the usual one, and their log prior probabilities.
std::vector<std::pair<double, double>> length_grid(const Blend& blend) {
  if (blend.plain() == 0) return {{0, 0}};
  std::vector<std::pair<double, double>> grid;
  for (int step = -6; step <= 5; ++step) grid.emplace_back(0.4 * step, -std::pow(0.4 * step, 2) / 2);
  return grid;
}

/// The share of the draws that each weight gets, when they are evenly spaced along the cumulative weights.
Vector drawn_shares(const Vector& weights, double draws) {
  const double total = weights.sum();
  Vector shares(weights.size());
  double cumulative = 0;
  double drawn = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    cumulative += weights[i] / total;
    const double due = std::round(cumulative * draws);
    shares[i] = (due - drawn) / draws;
    drawn = due;
  }
  return shares;
}

}  // namespace

Forecast pooled(const Forecasts& forecasts) {
  Vector mean(forecasts.front().means.size());
  Vector variance(mean.size());
  for (const Forecast& one : forecasts) mean += one.weight * one.means;
  for (const Forecast& one : forecasts)
    variance += one.weight * (one.deviations * one.deviations + (one.means - mean) * (one.means - mean));
  return {.weight = 1, .means = mean, .deviations = std::sqrt(variance)};
}

Surrogate::Surrogate(const Space& space, const History& history, const Auxiliary& auxiliary,
                     const std::vector<Blend>& blends)
    : auxiliary_(&auxiliary),
      runs_(history.successes, history.successes, auxiliary_),
      y_(history.y),
      trend_means_(auxiliary.useful().size()),
      centred_trends_(trend_means_.size(), y_.size()),
      upright_weights_(trend_means_.size()),
      reversed_weights_(trend_means_.size()) {
  for (std::size_t run = 0; run < y_.size(); ++run)
    add_scaled(trend_means_, 1 / static_cast<double>(y_.size()), runs_.trends().row(run));
  for (std::size_t t = 0; t < trend_means_.size(); ++t) {
    for (std::size_t run = 0; run < y_.size(); ++run)
      centred_trends_(t, run) = runs_.trends()(run, t) - trend_means_[t];
  }

  const Vector aspect =
      history.varies() ? PlainFit::of(space, runs_.x(), y_).aspect : Vector(1.0, space.width());
  std::vector<Hypothesis> hypotheses;
  std::vector<std::vector<Fit>> fits;
  for (const Blend& blend : blends) {
    for (const auto& [log_length, log_prior] : length_grid(blend)) {
      Hypothesis hypothesis{.blend = blend, .lengths = aspect * usual_length(space) * std::exp(log_length)};
      const Matrix gram = hypothesis.covariances(runs_, runs_);
      for (const double noise : noises) {
        const std::optional<Cholesky> cholesky = factorised(gram, noise);
        if (!cholesky) continue;
        hypothesis.noise = noise;
        hypotheses.push_back(hypothesis);
        fits.push_back(fit_centres(*cholesky, blend, std::log(blend.prior) + log_prior));
      }
    }
  }
  if (hypotheses.empty()) throw Error("rounding errors leave no covariance positive definite on these runs");
  draw_members(hypotheses, fits);
  if (std::ranges::all_of(members_, [](const Member& member) { return member.hypothesis.blend.is_plain(); }))
    auxiliary_ = nullptr;
}

std::optional<Cholesky> Surrogate::factorised(Matrix covariances, double noise) const {
  Vector diagonal(pending_noise, covariances.rows());
  std::fill_n(std::begin(diagonal), y_.size(), noise);
  covariances.add_to_diagonal(diagonal);
  return Cholesky::of(std::move(covariances));
}

// With u = 1 / amplitude, the centre g and the residual ρ, uy − g is normal with covariance ρ²K. The density
// of log u is then proportional to uᵐ exp(−(au² − 2bu + c) / 2), which Laplace's method integrates. Around a
// constant, b = c = 0, and the result is exact but for a common factor.
std::vector<Surrogate::Fit> Surrogate::fit_centres(const Cholesky& cholesky, const Blend& blend,
                                                   double log_prior) const {
  const Vector solved = cholesky.solve(y_);
  const double misfit = dot(y_, solved);
  const Vector agreements = product(centred_trends_, solved);
  const Vector norms = blend.centred ? cholesky.inverse_forms(centred_trends_) : Vector();
  const double log_determinant = cholesky.log_determinant();
  const auto runs = static_cast<double>(y_.size());
  const double m = prior_runs + runs;

  std::vector<Fit> fits;
  for (const Centre& centre : centres(blend, trend_means_.size())) {
    const double precision = 1 / (centre.residual * centre.residual);
    const double a = prior_runs + precision * misfit;
    const double b = blend.centred ? precision * centre.sign * agreements[centre.trend] : 0;
    const double c = blend.centred ? precision * norms[centre.trend] : 0;
    const double root = std::sqrt(b * b + 4 * a * m);
    const double u = b > 0 ? (b + root) / (2 * a) : 2 * m / (root - b);
    // One run goes on the unknown mean, whose prior does not narrow with ρ.
    const double log_volume = log_determinant - std::max(runs - 1, 0.0) * std::log(precision);
    const double log_evidence =
        m * std::log(u) - (a * u * u - 2 * b * u + c + log_volume + std::log(a * u * u + m)) / 2;
    fits.push_back({centre, 1 / u, log_evidence + log_prior + centre.log_prior});
  }
  return fits;
}

void Surrogate::draw_members(const std::vector<Hypothesis>& hypotheses,
                             const std::vector<std::vector<Fit>>& fits) {
  double highest = -HUGE_VAL;
  for (const std::vector<Fit>& own : fits)
    highest = std::max(highest, std::ranges::max(own, {}, &Fit::log_weight).log_weight);
  std::vector<Vector> weights;
  Vector totals(fits.size());
  for (std::size_t i = 0; i < fits.size(); ++i) {
    Vector& own = weights.emplace_back(fits[i].size());
    for (std::size_t j = 0; j < own.size(); ++j) own[j] = std::exp(fits[i][j].log_weight - highest);
    totals[i] = own.sum();
  }

  const double total = totals.sum();
  const Vector shares = drawn_shares(totals, hypothesis_draws);
  for (std::size_t i = 0; i < fits.size(); ++i) {
    if (shares[i] > 0) add_member(hypotheses[i], fits[i], weights[i], shares[i]);
    if (!hypotheses[i].blend.is_plain()) tuned_weight_ += totals[i] / total;
    for (std::size_t j = 0; hypotheses[i].blend.centred && j < fits[i].size(); ++j) {
      const Centre& centre = fits[i][j].centre;
      (centre.sign > 0 ? upright_weights_ : reversed_weights_)[centre.trend] += weights[i][j] / total;
    }
  }
}

void Surrogate::add_member(const Hypothesis& hypothesis, const std::vector<Fit>& fits, const Vector& weights,
                           double share) {
  Member member{hypothesis, factorised(hypothesis.covariances(runs_, runs_), hypothesis.noise).value(), {}};
  const Vector shares = drawn_shares(weights, centre_draws);
  for (std::size_t j = 0; j < fits.size(); ++j) {
    if (shares[j] == 0) continue;
    const Fit& fit = fits[j];
    Vector departures = y_;
    if (fit.centre.sign != 0)
      add_scaled(departures, -fit.amplitude * fit.centre.sign, centred_trends_.row(fit.centre.trend));
    member.processes.push_back({fit, share * shares[j], member.cholesky.solve(departures)});
  }
  members_.push_back(std::move(member));
}

void Surrogate::await(const Matrix& pending) {
  if (pending.rows() == 0) return;
  const Forecasts expected = forecast(sites(pending));
  Matrix points = runs_.x();
  points.add_rows(pending);
  runs_ = Sites(points, points, auxiliary_);
  auto own = expected.begin();
  for (auto& [hypothesis, cholesky, processes] : members_) {
    std::optional<Cholesky> extended = factorised(hypothesis.covariances(runs_, runs_), hypothesis.noise);
    if (!extended) throw Error("rounding errors leave the covariance indefinite on the runs under way");
    cholesky = std::move(*extended);
    for (Process& process : processes)
      process.best_pending = std::min(process.best_pending, own++->means.min());
  }
}

Forecasts Surrogate::forecast(const Sites& sites) const {
  Forecasts forecasts;
  for (const auto& [hypothesis, cholesky, processes] : members_) {
    const Matrix covariances = hypothesis.covariances(sites, runs_);
    const Vector variances = hypothesis.variances(sites) - cholesky.inverse_forms(covariances);
    const Vector deviations = variances.apply([](double value) { return std::sqrt(std::max(value, 0.0)); });
    for (const auto& [fit, weight, coefficients, best_pending] : processes) {
      const auto& [trend, sign, residual, log_prior] = fit.centre;
      Vector means(sites.size());
      for (std::size_t i = 0; i < sites.size(); ++i) {
        means[i] = dot(covariances.row(i).first(y_.size()), coefficients);
        if (sign != 0) means[i] += fit.amplitude * sign * (sites.trends()(i, trend) - trend_means_[trend]);
      }
      forecasts.push_back({weight, std::move(means), fit.amplitude * residual * deviations, best_pending});
    }
  }
  return forecasts;
}

}  // namespace tanml::kernels::detail
