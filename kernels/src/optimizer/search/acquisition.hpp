// How much a run at each point is worth, from the surrogate's forecasts there. The objective is minimised.
#pragma once

#include "optimizer/surrogate/surrogate.hpp"

namespace tanml::kernels::detail {

/// E max(0, best − f), where a run under way may be the best.
Vector expected_improvement(const Forecasts& forecasts, double best);

/// How far the mean less `kappa` standard deviations lies below `worst`, or 0.
Vector confidence_bound(const Forecasts& forecasts, double kappa, double worst);

}  // namespace tanml::kernels::detail
