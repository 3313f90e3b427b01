// The Bayesian head: from the predictor's outputs and a task's support points to a forecast.
// docs/recipe.md has the formulas.
#pragma once

#include <functional>
#include <optional>

#include "learner/points.hpp"

namespace tanml::meta::detail {

struct HeadSizes {
  std::size_t inputs = 0;
  std::size_t features = 0;
  std::size_t outputs = 0;
};

/// What the predictor makes of some rows.
struct Fitted {
  Var x;                        ///< (n, inputs)
  std::optional<Var> features;  ///< (n, features), at θ0.
  Var initial;                  ///< (n, outputs): f(x, θ0)
  Var adapted;                  ///< (n, outputs): f(x, θ)
};

struct HeadInput {
  Fitted support;
  Var y;     ///< The support's targets, as they were given.
  Var mask;  ///< (n): 0 for the support's padding, and else 1.
  Fitted query;
};

struct Forecast {
  /// These are (n, outputs).
  Var mean;
  std::optional<Var> lower{};
  std::optional<Var> upper{};
  /// The task's loss, given the query's targets.
  std::function<Var(const PointVars& query)> loss;
  /// −log p(support), which training adds to the loss.
  Var surprise = 0;
};

/// Throws for an impossible option.
Parameters initial_head(const BayesianHead& options, const HeadSizes& sizes, Random& random);

bool has_intervals(const Learner& learner);
/// Multiplies the width of the intervals for numbers, before the warp is undone.
void scale_intervals(Parameters& parameters, double factor);

Forecast forecast_numbers(const BayesianHead& options, const ParameterVars& parameters,
                          const HeadInput& input);
Forecast forecast_classes(const BayesianHead& options, const ParameterVars& parameters,
                          const HeadInput& input);

/// 1 for a point and 0 for padding.
Var mask_of(const PointVars& points);

}  // namespace tanml::meta::detail
