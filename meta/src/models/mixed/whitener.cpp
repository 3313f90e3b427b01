#include "models/mixed/whitener.hpp"

#include <cmath>

namespace tanml::meta::detail {

Whitener::Step Whitener::after(Step step, double gap) const {
  if (gap != step.gap) step.decay = std::exp(-gap / model_.drift_time);
  step.gap = gap;
  step.both *= step.decay;
  step.drift = model_.drift_variance + step.decay * step.decay * (step.drift - model_.drift_variance);
  const double variance = step.level + 2 * step.both + step.drift + model_.noise_variance;
  step.level_gain = (step.level + step.both) / variance;
  step.drift_gain = (step.drift + step.both) / variance;
  step.level -= step.level_gain * step.level_gain * variance;
  step.both -= step.level_gain * step.drift_gain * variance;
  step.drift -= step.drift_gain * step.drift_gain * variance;
  step.inverse_deviation = 1 / std::sqrt(variance);
  step.log_determinant += std::log(variance);
  return step;
}

void Whitener::set_times(std::span<const double> times) {
  const Step first{.level = model_.level_variance, .drift = model_.drift_variance};
  rows_ = times.size();
  for (std::size_t row = 0; row < rows_; ++row) {
    const double gap = row == 0 ? 0 : times[row] - times[row - 1];
    if (row < steps_.size() && steps_[row].gap == gap) continue;
    steps_.resize(row);
    steps_.push_back(after(row == 0 ? first : steps_.back(), gap));
  }
}

void Whitener::apply(std::span<double> values) const {
  double level = 0;
  double drift = 0;
  for (std::size_t row = 0; row < rows_; ++row) {
    const Step& step = steps_[row];
    drift *= step.decay;
    const double innovation = values[row] - level - drift;
    level += step.level_gain * innovation;
    drift += step.drift_gain * innovation;
    values[row] = innovation * step.inverse_deviation;
  }
}

}  // namespace tanml::meta::detail
