#include "models/mixed/whitener.hpp"

#include <cmath>

namespace tanml::meta::detail {

Whitener::Whitener(const MixedModel& model, std::span<const double> times) {
  // The covariance of the level and the drift, given the rows so far.
  double level = model.level_variance;
  double drift = model.drift_variance;
  double both = 0;
  for (std::size_t row = 0; row < times.size(); ++row) {
    const double decay = row == 0 ? 1 : std::exp((times[row - 1] - times[row]) / model.drift_time);
    both *= decay;
    drift = model.drift_variance + decay * decay * (drift - model.drift_variance);
    const double variance = level + 2 * both + drift + model.noise_variance;
    const double level_gain = (level + both) / variance;
    const double drift_gain = (drift + both) / variance;
    level -= level_gain * level_gain * variance;
    both -= level_gain * drift_gain * variance;
    drift -= drift_gain * drift_gain * variance;
    steps_.push_back({decay, level_gain, drift_gain, std::sqrt(variance)});
    log_determinant_ += std::log(variance);
  }
}

void Whitener::apply(std::span<double> values) const {
  double level = 0;
  double drift = 0;
  for (std::size_t row = 0; row < steps_.size(); ++row) {
    const Step& step = steps_[row];
    drift *= step.decay;
    const double innovation = values[row] - level - drift;
    level += step.level_gain * innovation;
    drift += step.drift_gain * innovation;
    values[row] = innovation / step.deviation;
  }
}

}  // namespace tanml::meta::detail
