#include "optimizer/search/search.hpp"

#include <algorithm>
#include <cmath>

namespace tanml::kernels::detail {
namespace {

using autodiff::Random;

/// More than all runs and a batch can take up, so that random points of a larger space include new ones.
constexpr double most_listed_points = 2048;
/// In deviations of the losses. A run whose result is known to within the first, and is expected to gain less
/// than the second, is spent better elsewhere: a smooth surrogate cannot imagine a narrow well.
constexpr double negligible_doubt = 0.01;
constexpr double negligible_gain = 1e-4;
/// Within a thousandth of the range of another run, the surrogate's least noise alone can promise that gain.
constexpr double close_by = 2e-3;
constexpr double negligible_gain_close_by = 1e-3;
/// How far from an outlier the run lies that checks it, along each smooth coordinate.
constexpr double check_step = 0.002;
constexpr int most_discrete_steps = 20;
/// A point that spreads the runs out is the best of so many. The farthest of all would lie on a face.
constexpr int spread_draws = 10;

Vector uniform_point(const Space& space, double half_width, Random& random) {
  Vector point(space.width());
  for (double& value : point) value = random.uniform(-half_width, half_width);
  return space.snapped(std::move(point));
}

/// Random points around `centre`, from very near it to a good way off.
Matrix points_around(const Space& space, Values centre, Random& random) {
  Matrix points;
  for (std::size_t i = 0; i < 16 * space.settings(); ++i) {
    const double radius = std::exp(random.uniform(std::log(0.005), std::log(0.3)));
    Vector point = to_vector(centre);
    for (double& value : point) value += radius * random.normal();
    points.add_row(space.snapped(std::move(point)));
  }
  return points;
}

Matrix as_row(Values point) {
  Matrix row;
  row.add_row(point);
  return row;
}

}  // namespace

Matrix candidate_points(const Space& space, std::uint64_t seed) {
  if (space.size() <= most_listed_points) return space.every_point();
  Random random(seed);
  Matrix points;
  // Some lie on the faces of the box, where optima often do.
  while (points.rows() < std::min<std::size_t>(256 * space.settings(), 1024))
    points.add_row(uniform_point(space, 1.08, random));
  return points;
}

Search::Search(const OptimizerOptions& options, const Space& space, const History& history,
               const Matrix& hints, Sites candidates, std::optional<Surrogate> surrogate)
    : options_(options),
      space_(space),
      history_(history),
      hints_(hints),
      candidates_(std::move(candidates)),
      surrogate_(std::move(surrogate)),
      success_chance_(space, history),
      best_(history.y.size() > 0 ? history.y[history.incumbent()] : 0),
      taken_(history.successes) {
  taken_.add_rows(history.failures);
}

void Search::await(const Matrix& points) {
  pending_.add_rows(points);
  taken_.add_rows(points);
  if (!surrogate_) return;
  surrogate_->await(points);
  for (std::size_t i = 0; i < points.rows(); ++i) candidates_.add_run(points.row(i));
}

Suggestion Search::next() {
  Random random(options_.seed, 1 + history_.successes.rows() + history_.failures.rows() + pending_.rows());
  std::optional<Vector> point = check_of_outlier(random);
  if (!point) {
    // Once everything has been tried, a finished run may be repeated.
    if (!untried(candidates_.x())) taken_ = pending_;
    point = surrogate_ ? most_promising(random) : untried(hints_);
  }
  return {.point = space_.decode(point ? *point : spread_out(random)),
          .exploratory = !point,
          .tuned_weight = surrogate_ ? surrogate_->tuned_weight() : 0};
}

std::optional<Vector> Search::check_of_outlier(Random& random) const {
  const std::valarray<std::size_t> smooth = space_.smooth_coordinates();
  const double nearby = 2 * check_step * std::sqrt(static_cast<double>(smooth.size() + 1));
  Matrix runs = history_.successes;
  runs.add_rows(history_.failures);
  runs.add_rows(pending_);
  for (std::size_t i = 0; i < history_.too_good.rows(); ++i) {
    const Values outlier = history_.too_good.row(i);
    Vector point = space_.snapped(to_vector(outlier));
    int checks = distance(point, outlier) < nearby ? -1 : 0;
    for (std::size_t run = 0; run < runs.rows(); ++run)
      checks += distance(point, runs.row(run)) < nearby ? 1 : 0;
    if (checks > 0 || !is_inside_box(outlier)) continue;
    for (const std::size_t d : smooth)
      point[d] -= std::copysign(check_step * random.uniform(0.5, 1), point[d]);
    return space_.snapped(std::move(point));
  }
  return std::nullopt;
}

std::optional<Vector> Search::untried(const Matrix& points) const {
  for (std::size_t i = 0; i < points.rows(); ++i) {
    if (!is_taken(points.row(i))) return to_vector(points.row(i));
  }
  return std::nullopt;
}

Vector Search::spread_out(Random& random) const {
  Peak farthest{.value = -1};
  const auto consider = [&](Values point) {
    if (is_taken(point)) return;
    const double room = std::min(nearest_distance(point, taken_), 1e3) * success_chance_(as_row(point))[0];
    if (room > farthest.value) farthest = {to_vector(point), room};
  };
  for (int i = 0; i < spread_draws; ++i) consider(uniform_point(space_, 1, random));
  if (farthest.value > 0) return farthest.point;
  for (std::size_t i = 0; i < candidates_.size(); ++i) consider(candidates_.x().row(i));
  return farthest.point;
}

Vector Search::worth(const Sites& sites) const {
  const Forecasts forecasts = surrogate_->forecast(sites);
  Vector values = options_.acquisition == Acquisition::expected_improvement
                      ? expected_improvement(forecasts, best_)
                      : confidence_bound(forecasts, options_.kappa, history_.varies() ? history_.y.max() : 1);
  values *= success_chance_(sites.x());
  for (std::size_t i = 0; i < sites.size(); ++i) {
    if (is_taken(sites.x().row(i))) values[i] = 0;
  }
  return values;
}

Peak Search::best_of(const Sites& sites) const {
  const Vector values = worth(sites);
  const std::size_t best = std::ranges::max_element(values) - std::begin(values);
  return {to_vector(sites.x().row(best)), std::log(std::max(values[best], 1e-300))};
}

Peak Search::improved(Peak peak, double first_step) const {
  const std::valarray<std::size_t> smooth = space_.smooth_coordinates();
  const auto climb_smooth_settings = [&] {
    if (smooth.size() == 0) return;
    const auto moved = [&](Values coordinates) {
      Vector point = peak.point;
      point[smooth] = to_vector(coordinates);
      return space_.snapped(std::move(point));
    };
    const Peak top = climb(
        [&](Values to) { return best_of(surrogate_->sites(as_row(moved(to)))).value; }, peak.point[smooth],
        {.first_step = first_step, .last_step = 1e-3, .max_evaluations = 15 * smooth.size()});
    if (top.value > peak.value) peak = {moved(top.point), top.value};
  };

  climb_smooth_settings();
  int steps = 0;
  for (; steps < most_discrete_steps; ++steps) {
    Matrix neighbours = space_.neighbours(peak.point);
    if (neighbours.rows() == 0) break;
    Peak neighbour = best_of(surrogate_->sites(std::move(neighbours)));
    if (neighbour.value <= peak.value) break;
    peak = std::move(neighbour);
  }
  if (steps > 0) climb_smooth_settings();
  return peak;
}

std::optional<Vector> Search::most_promising(Random& random) const {
  Peak peak = improved(best_of(candidates_), 0.06);
  if (history_.y.size() > 0) {
    Matrix around = points_around(space_, history_.successes.row(history_.incumbent()), random);
    Peak near = improved(best_of(surrogate_->sites(std::move(around))), 0.01);
    if (near.value >= peak.value) peak = std::move(near);
  }
  if (is_taken(peak.point)) return std::nullopt;

  const Forecasts forecasts = surrogate_->forecast(surrogate_->sites(as_row(peak.point)));
  const bool known = pooled(forecasts).deviations[0] < negligible_doubt;
  const double least_gain =
      nearest_distance(peak.point, taken_) < close_by ? negligible_gain_close_by : negligible_gain;
  if (known && expected_improvement(forecasts, best_)[0] < least_gain) return std::nullopt;
  return peak.point;
}

}  // namespace tanml::kernels::detail
