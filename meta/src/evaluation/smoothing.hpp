#pragma once

#include <span>

#include "history/regression.hpp"

namespace tanml::meta::detail {

/// Exponential smoothing of one series, with or without a damped trend, and with no season, an additive one
/// or a multiplicative one: whichever has the least AICc. Times are in steps and do not fall; they may have
/// gaps. There is a value or more. Returns a forecast for each of `asked`.
std::vector<Spread> smoothed_forecasts(std::span<const double> times, std::span<const double> values,
                                       std::size_t period, std::span<const double> asked);

}  // namespace tanml::meta::detail
