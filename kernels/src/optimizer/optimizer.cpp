#include "tanml/kernels/optimizer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "numerics/local_search.hpp"
#include "numerics/points.hpp"
#include "optimizer/acquisition.hpp"
#include "tanml/autodiff/random.hpp"

namespace tanml::kernels {
namespace {

using namespace detail;
using autodiff::Random;

const OptimizerOptions& checked(const OptimizerOptions& options) {
  if (options.bounds.empty() || options.bounds.size() > Optimizer::max_dimensions) {
    throw Error(fmt::format("there are {} bounds, but there must be from 1 to {}", options.bounds.size(),
                            Optimizer::max_dimensions));
  }
  for (std::size_t d = 0; d < options.bounds.size(); ++d) {
    const auto [low, high] = options.bounds[d];
    if (!(low < high && std::isfinite(high - low))) {
      throw Error(fmt::format("bound {} goes from {} to {}, but must be finite and start below its end", d,
                              low, high));
    }
  }
  if (!(std::isfinite(options.kappa) && options.kappa >= 0)) {
    throw Error(fmt::format("kappa is {}, but must be 0 or more", options.kappa));
  }
  return options;
}

/// Maps the bounds to the box [−1, 1], where the search takes place. Throws unless the point fits them.
Vector to_box(Values point, const std::vector<Bound>& bounds) {
  // A point farther out than this has no bearing on the box, and its squared distance must not overflow.
  constexpr double horizon = 1e3;
  check_values(point, bounds.size(), "a point");
  Vector result(bounds.size());
  for (std::size_t d = 0; d < bounds.size(); ++d) {
    const auto [low, high] = bounds[d];
    result[d] = std::clamp((point[d] - low) / (high - low) * 2 - 1, -horizon, horizon);
  }
  return result;
}

/// Never outside the bounds, whatever the rounding.
std::vector<double> from_box(Values point, const std::vector<Bound>& bounds) {
  std::vector<double> result(bounds.size());
  for (std::size_t d = 0; d < bounds.size(); ++d)
    result[d] = std::lerp(bounds[d].low, bounds[d].high, std::clamp((point[d] + 1) / 2, 0.0, 1.0));
  return result;
}

/// Random points of the box. Some lie on its faces, where optima often do.
Matrix spread_points(std::size_t dimensions, std::uint64_t seed) {
  Random random(seed);
  Matrix points(std::min<std::size_t>(256 * dimensions, 1024), dimensions);
  for (double& value : points.values()) value = std::clamp(random.uniform(-1.08, 1.08), -1.0, 1.0);
  return points;
}

/// Random points of the box around `centre`, from very near it to a good way off.
Matrix points_around(Values centre, Random& random) {
  Matrix points(16 * centre.size(), centre.size());
  for (std::size_t i = 0; i < points.rows(); ++i) {
    const double radius = std::exp(random.uniform(std::log(0.005), std::log(0.3)));
    for (std::size_t d = 0; d < centre.size(); ++d)
      points(i, d) = std::clamp(centre[d] + radius * random.normal(), -1.0, 1.0);
  }
  return points;
}

std::shared_ptr<const TunedCovariance> tune(const AuxiliaryData& data, const std::vector<Bound>& bounds,
                                            const Matrix& probes) {
  const Matrix x = checked_points(data.x, "the auxiliary x");
  check_values(data.y, x.rows(), "the auxiliary y");
  if (x.rows() > Optimizer::max_auxiliary_points) {
    throw Error(fmt::format("there are {} auxiliary points, but the limit is {}", x.rows(),
                            Optimizer::max_auxiliary_points));
  }
  if (x.columns() != bounds.size()) {
    throw Error(
        fmt::format("the auxiliary x has {} columns, but there are {} bounds", x.columns(), bounds.size()));
  }
  Matrix scaled;
  for (std::size_t i = 0; i < x.rows(); ++i) scaled.add_row(to_box(x.row(i), bounds));
  return std::make_shared<TunedCovariance>(scaled, data.y, probes);
}

}  // namespace

struct Optimizer::State {
  explicit State(const OptimizerOptions& chosen)
      : options(checked(chosen)), candidates(spread_points(options.bounds.size(), chosen.seed), {}, nullptr) {
    if (!options.auxiliary || options.covariance == CovarianceChoice::plain) return;
    tuned = tune(*options.auxiliary, options.bounds, candidates.x());
    tuning = tuned->tuning();
    if (tuning->flat) tuned = nullptr;
    candidates = Sites(candidates.x(), {}, tuned);
  }

  /// Of a few random points, the farthest from any run.
  Vector spread_out(Random& random) const {
    Peak best{.value = -1};
    for (int i = 0; i < 10; ++i) {
      Vector point(options.bounds.size());
      for (double& value : point) value = random.uniform(-1, 1);
      const double room = std::min(nearest_distance(point, successes), nearest_distance(point, failures));
      if (room > best.value) best = {point, room};
    }
    return best.point;
  }

  /// The best run within the bounds, if any is: one outside them may be out of reach.
  std::size_t incumbent() const {
    const auto rank = [&](std::size_t run) {
      return std::pair(std::abs(to_vector(successes.row(run))).max() > 1, losses[run]);
    };
    std::size_t best = 0;
    for (std::size_t run = 1; run < losses.size(); ++run) best = rank(run) < rank(best) ? run : best;
    return best;
  }

  /// The best that the acquisition function has to offer, from the whole box and from near the best run.
  Peak most_promising(const Surrogate& surrogate, const Vector& y, Random& random) const {
    const std::size_t best_run = incumbent();
    const SuccessChance success_chance(failures, successes);
    const auto sites = [&](Matrix points) {
      return Sites(std::move(points), successes, surrogate.is_plain() ? nullptr : tuned);
    };
    const auto worth = [&](const Sites& at) {
      const Forecasts forecasts = surrogate.forecast(at);
      Vector values = options.acquisition == Acquisition::expected_improvement
                          ? expected_improvement(forecasts, y[best_run])
                          : confidence_bound(forecasts, options.kappa, y.max());
      for (std::size_t i = 0; i < at.size(); ++i) values[i] *= success_chance(at.x().row(i));
      return values;
    };
    // On a log scale, expected improvement is nearer to the quadratic that the local search takes it for.
    const auto log_worth = [&](Values point) {
      Matrix row;
      row.add_row(point);
      return std::log(std::max(worth(sites(std::move(row)))[0], 1e-300));
    };
    const auto climb_from_best = [&](const Sites& starts, double first_step) {
      const Vector values = worth(starts);
      const Values start =
          starts.x().row(std::max_element(std::begin(values), std::end(values)) - std::begin(values));
      return climb(log_worth, to_vector(start),
                   {.first_step = first_step, .last_step = 1e-3, .max_evaluations = 15 * start.size()});
    };

    const Peak far = climb_from_best(candidates, 0.06);
    const Peak near = climb_from_best(sites(points_around(successes.row(best_run), random)), 0.01);
    return far.value > near.value ? far : near;
  }

  OptimizerOptions options;
  std::optional<Tuning> tuning;
  /// Null for a plain search.
  std::shared_ptr<const TunedCovariance> tuned;
  /// They never change, so their covariances with a run are computed once.
  Sites candidates;
  Matrix successes;
  Matrix failures;
  /// The successes' values, with the sign that makes less better.
  std::vector<double> losses;
};

Optimizer::Optimizer(const OptimizerOptions& options) : state_(std::make_unique<State>(options)) {}
Optimizer::Optimizer(Optimizer&&) noexcept = default;
Optimizer& Optimizer::operator=(Optimizer&&) noexcept = default;
Optimizer::~Optimizer() = default;

std::optional<Tuning> Optimizer::tuning() const { return state_->tuning; }

void Optimizer::tell(std::span<const double> point, double value) {
  State& state = *state_;
  const Vector scaled = to_box(point, state.options.bounds);
  if (state.successes.rows() + state.failures.rows() == max_runs) {
    throw Error(fmt::format("there are more than {} runs, which is the limit", max_runs));
  }
  if (!std::isfinite(value)) return state.failures.add_row(scaled);
  state.successes.add_row(scaled);
  state.losses.push_back(state.options.maximize ? -value : value);
  state.candidates.add_run(scaled);
}

Suggestion Optimizer::ask() const {
  const State& state = *state_;
  Random random(state.options.seed, 1 + state.successes.rows() + state.failures.rows());
  const Vector y = standardised(to_vector(state.losses));
  if (y.size() < std::max<std::size_t>(state.options.bounds.size(), 2) || y.max() == 0) {
    return {.point = from_box(state.spread_out(random), state.options.bounds), .exploratory = true};
  }
  const Surrogate surrogate(
      Sites(state.successes, state.successes, state.tuned), y,
      blends(state.tuned ? state.options.covariance : CovarianceChoice::plain, state.options.trend));
  return {.point = from_box(state.most_promising(surrogate, y, random).point, state.options.bounds),
          .tuned_weight = surrogate.tuned_weight()};
}

}  // namespace tanml::kernels
