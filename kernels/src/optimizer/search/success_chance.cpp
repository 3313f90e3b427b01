#include "optimizer/search/success_chance.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tanml::kernels::detail {
namespace {

/// The chance is raised to this power. No run ever lowers the doubt within a region that fails, so its
/// expected improvement comes to be hundreds of times that of any other.
constexpr double caution = 12;
/// One failure makes no region.
constexpr std::size_t least_failures = 2;

}  // namespace

SuccessChance::SuccessChance(const Space& space, const History& history)
    : failures_(history.failures), runs_(history.failures) {
  const Matrix& successes = history.successes;
  for (std::size_t i = 0; i < failures_.rows(); ++i) {
    // Until a run succeeds, the nearest success is taken to be half of the box away.
    const double to_success = successes.rows() > 0 ? nearest_distance(failures_.row(i), successes) : 1;
    radii_.push_back(std::max(to_success / 2, 0.01));
  }
  if (failures_.rows() < least_failures || successes.rows() == 0) return;

  runs_.add_rows(successes);
  Vector labels(runs_.rows());
  std::fill_n(std::begin(labels), failures_.rows(), 1);
  labels = standardised(labels);
  threshold_ = (labels.min() + labels.max()) / 2;
  fit_ = PlainFit::of(space, runs_, labels);
  posterior_ = fit_.posterior(runs_, labels);
}

double SuccessChance::clearance(Values point) const {
  double chance = 1;
  for (std::size_t i = 0; i < failures_.rows(); ++i)
    chance *= -std::expm1(-std::pow(distance(point, failures_.row(i)) / radii_[i], 4));
  return chance;
}

Vector SuccessChance::operator()(const Matrix& points) const {
  Vector chances(points.rows());
  for (std::size_t i = 0; i < points.rows(); ++i) chances[i] = clearance(points.row(i));
  if (!posterior_) return chances;

  const auto [means, variances] = posterior_->at(fit_.covariances(points, runs_), Vector(2.0, points.rows()));
  const double squared_amplitude = posterior_->misfit() / static_cast<double>(runs_.rows());
  for (std::size_t i = 0; i < points.rows(); ++i) {
    const double z = (threshold_ - means[i]) / std::sqrt(squared_amplitude * (variances[i] + fit_.noise));
    chances[i] *= std::pow(std::erfc(-z / std::numbers::sqrt2) / 2, caution);
  }
  return chances;
}

}  // namespace tanml::kernels::detail
