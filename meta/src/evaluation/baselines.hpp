// The simpler ways to predict that a model is judged against.
#pragma once

#include <optional>
#include <vector>

#include "history/period.hpp"
#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {

struct BaselineInput {
  const TaskData& data;
  const TargetModel& learned;
  /// The model's step and season.
  Cadence cadence;
};

struct Baseline {
  /// As scores have it.
  const char* name;
  /// At a split's query rows, in the table's units, and for a number with a 90 % interval. The support is in
  /// time order if there is one.
  Prediction (*predict)(const BaselineInput& input, const Split& split);
  bool (*suits)(const BaselineInput& input) = [](const BaselineInput& /*input*/) { return true; };
  /// Whether it has nothing to say without a support row. The training mean then stands in.
  bool needs_support = true;
  /// Whether its interval is only a forecaster's rule of thumb, which a back-test alone scores.
  bool rough = true;
};

/// Those of the table of baselines that suit the data.
std::vector<const Baseline*> baselines_for(const BaselineInput& input);
extern const Baseline last_season_row;

Prediction predict_by(const Baseline& baseline, const BaselineInput& input, const Split& split);

/// MASE's unit: the mean absolute change of the rows across one season, or else across one row. Nothing if
/// that is 0.
std::optional<double> usual_change(const BaselineInput& input, const Rows& rows);

}  // namespace tanml::meta::detail
