// The ridge head: a task's classifier is the ridge regression from its support's features to their labels.
#pragma once

#include "learner/heads/head.hpp"

namespace tanml::meta::detail {

Parameters initial_ridge(const HeadSizes& sizes);

/// The features are (n, features), of the support's rows and of the query's.
Forecast forecast_by_ridge(const ParameterVars& parameters, const PointVars& support,
                           const Var& support_features, const Var& query_features);

}  // namespace tanml::meta::detail
