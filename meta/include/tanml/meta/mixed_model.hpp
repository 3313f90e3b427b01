#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "tanml/meta/adapter.hpp"
#include "tanml/meta/table.hpp"
#include "tanml/meta/task.hpp"

namespace tanml::meta {

/// The statistician's baseline, for one output: y = β₀ + βᵀx + level + drift(t) + noise. β is common to all
/// tasks. Each has a normal level of its own, and a drift that reverts to 0 (an Ornstein–Uhlenbeck process).
struct MixedModel {
  /// The input that is t. Without one there is no drift.
  std::optional<std::size_t> time_input{};
  /// β₀, and then one for each input.
  std::vector<double> coefficients{};
  double level_variance = 0;
  double drift_variance = 0;
  double noise_variance = 1;
  /// The time over which the drift's correlation falls by a factor of e.
  double drift_time = 1;

  /// By restricted maximum likelihood, in time proportional to the rows: past some thousands of them, the
  /// ratios of the variances come from every so-manyth task. An input that is constant, or a sum of
  /// multiples of earlier ones, gets the coefficient 0. Throws if there are no points, or their shapes
  /// differ.
  static MixedModel fit(std::span<const Points> tasks, std::optional<std::size_t> time_input = {},
                        const PhaseCallback& phase = {});

  /// The best linear unbiased prediction at x, which is (n, inputs), with its 90 % interval.
  Prediction predict(const Points& support, const Tensor& x) const;
};

}  // namespace tanml::meta
