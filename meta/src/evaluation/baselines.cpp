#include "evaluation/baselines.hpp"

#include <cmath>
#include <utility>

#include "data/split.hpp"
#include "io/csv/date_text.hpp"
#include "learner/parts.hpp"

namespace tanml::meta::detail {
namespace {

Prediction for_each_query_row(const Split& split, std::span<const double> outputs) {
  std::vector<double> values;
  for (std::size_t i = 0; i < split.query.size(); ++i)
    values.insert(values.end(), outputs.begin(), outputs.end());
  return {Tensor({split.query.size(), outputs.size()}, std::move(values))};
}

Prediction own_mean(const TaskData& data, const TargetModel& /*learned*/, const Split& split) {
  const Tensor targets = data.targets(split.support);
  std::vector<double> means(data.outputs());
  for (std::size_t i = 0; i < targets.size(); ++i) means[i % means.size()] += targets[i];
  for (double& mean : means) mean /= static_cast<double>(split.support.size());
  return for_each_query_row(split, means);
}

Prediction last_value(const TaskData& data, const TargetModel& /*learned*/, const Split& split) {
  return {data.targets(Rows(split.query.size(), split.support.back()))};
}

/// The latest support row on a query row's weekday, or else the latest of all.
Prediction same_weekday(const TaskData& data, const TargetModel& /*learned*/, const Split& split) {
  const auto weekday = [&](std::size_t row) {
    return (std::lround(std::floor(data.time[row] / seconds_per_day)) % 7 + 7) % 7;
  };
  Rows latest(7, split.support.back());
  for (const std::uint32_t row : split.support) latest[weekday(row)] = row;
  Rows rows;
  for (const std::size_t row : split.query) rows.push_back(latest[weekday(row)]);
  return {data.targets(rows)};
}

Prediction training_mean(const TaskData& /*data*/, const TargetModel& learned, const Split& split) {
  return for_each_query_row(split, learned.scaling.output_means());
}

Prediction by_mixed_model(const TaskData& data, const TargetModel& learned, const Split& split) {
  return learned.mixed->predict(data.points(split.task, support_within_limit(data, split)),
                                data.points(split.task, split.query).x);
}

}  // namespace

extern const Baseline own_mean_row{"own-mean", own_mean};
extern const Baseline last_value_row{"last-value", last_value,
                                     [](auto& data, auto& /*learned*/) { return !data.time.empty(); }};
extern const Baseline same_weekday_row{"same-weekday", same_weekday,
                                       [](auto& data, auto& /*learned*/) { return data.weekly; }};
extern const Baseline training_mean_row{"training-mean", training_mean};
extern const Baseline mixed_model_row{
    "mixed-model", by_mixed_model, [](auto& /*data*/, auto& learned) { return learned.mixed.has_value(); }};

std::vector<const Baseline*> baselines_for(const TaskData& data, const TargetModel& learned) {
  std::vector<const Baseline*> table{
      TANML_ROW(Baseline, own_mean_row),     TANML_ROW(Baseline, last_value_row),
      TANML_ROW(Baseline, same_weekday_row), TANML_ROW(Baseline, training_mean_row),
      TANML_ROW(Baseline, mixed_model_row),
  };
  std::erase_if(table, [&](const Baseline* row) { return !row->suits(data, learned); });
  return table;
}

}  // namespace tanml::meta::detail
