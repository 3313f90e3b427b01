#include "optimizer/priors/auxiliary.hpp"

#include <fmt/format.h>

#include "numerics/points.hpp"
#include "tanml/autodiff/device.hpp"

namespace tanml::kernels::detail {
namespace {

History checked_experiment(const AuxiliaryData& data, const Space& space, bool maximize) {
  if (data.y.size() > Optimizer::max_auxiliary_points) {
    throw Error(fmt::format("there are {} auxiliary points, but the limit is {}", data.y.size(),
                            Optimizer::max_auxiliary_points));
  }
  const Matrix x = checked_points(data.x, "the auxiliary x");
  check_values(data.y, x.rows(), "the auxiliary y");
  if (x.columns() != space.settings()) {
    throw Error(fmt::format("the auxiliary x has {} columns, but there are {} bounds", x.columns(),
                            space.settings()));
  }
  const Matrix points = space.encode_rows(x);
  return History({.points = points, .values = data.y, .maximize = maximize, .closed = true});
}

std::vector<History> checked_experiments(const OptimizerOptions& options, const Space& space) {
  const std::size_t count = options.experiments.size() + (options.auxiliary ? 1 : 0);
  if (count > Optimizer::max_experiments) {
    throw Error(fmt::format("there are {} earlier experiments, but the limit is {}", count,
                            Optimizer::max_experiments));
  }
  if (count > 1 && (options.covariance == CovarianceChoice::tuned || !options.trend)) {
    throw Error(
        fmt::format("there are {} earlier experiments, but the tuned covariance takes one: several "
                    "need the weighed covariance with its trend",
                    count));
  }
  std::vector<History> experiments;
  try {
    if (options.auxiliary)
      experiments.push_back(checked_experiment(*options.auxiliary, space, options.maximize));
    for (const AuxiliaryData& data : options.experiments)
      experiments.push_back(checked_experiment(data, space, options.maximize));
  } catch (const Error& error) {
    if (count == 1) throw;
    throw Error(fmt::format("experiment {}: {}", experiments.size(), error.what()));
  }
  return experiments;
}

}  // namespace

Auxiliary::Auxiliary(const OptimizerOptions& options, const Space& space, const Matrix& probes) {
  if (options.covariance == CovarianceChoice::plain) return;
  const std::vector<History> experiments = checked_experiments(options, space);
  const auto add = [&](const History& experiment, const Tuning& tuning) {
    reviews_.push_back({.tuning = tuning, .outliers = experiment.screening.outliers});
    if (tuning.flat) return;
    useful_.push_back(reviews_.size() - 1);
    best_points_.add_row(space.snapped(to_vector(experiment.successes.row(experiment.incumbent()))));
  };
  if (experiments.size() == 1) {
    TunedCovariance tuned(experiments[0], probes);
    add(experiments[0], tuned.tuning());
    if (!tuned.tuning().flat) tuned_ = std::move(tuned);
  } else if (experiments.size() > 1) {
    trends_.resize(experiments.size());
    autodiff::cpu_device({.threads = options.threads}).run_jobs(trends_.size(), [&](std::size_t i) {
      trends_[i] = Trend(space, experiments[i]);
    });
    for (std::size_t i = 0; i < trends_.size(); ++i) add(experiments[i], trends_[i].tuning());
    std::erase_if(trends_, [](const Trend& trend) { return trend.tuning().flat; });
  }
}

Vector Auxiliary::trends(Values point) const {
  if (tuned_) return {tuned_->trend(point)};
  Vector values(trends_.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = trends_[i](point);
  return values;
}

}  // namespace tanml::kernels::detail
