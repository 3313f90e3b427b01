// The simpler ways to predict that a model is judged against.
#pragma once

#include <vector>

#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {

struct Baseline {
  /// As scores have it.
  const char* name;
  /// At a split's query rows, in the table's units. The support has a row or more, in time order if there is
  /// one.
  Prediction (*predict)(const TaskData& data, const TargetModel& learned, const Split& split);
  bool (*suits)(const TaskData& data, const TargetModel& learned) =
      [](const TaskData& /*data*/, const TargetModel& /*learned*/) { return true; };
};

/// Those of the table of baselines that suit the data.
std::vector<const Baseline*> baselines_for(const TaskData& data, const TargetModel& learned);

}  // namespace tanml::meta::detail
