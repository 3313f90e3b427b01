#include "evaluation/baselines.hpp"

#include <cmath>
#include <utility>

#include "data/split.hpp"
#include "evaluation/smoothing.hpp"
#include "io/csv/calendar.hpp"
#include "learner/parts.hpp"

namespace tanml::meta::detail {
namespace {

/// Normal, with a deviation for each row. Classes get no interval.
Prediction with_interval(const TaskData& data, const Tensor& mean,
                         const std::function<double(std::size_t)>& deviation) {
  if (data.classes > 0) return {mean};
  Prediction prediction{mean, mean, mean};
  for (std::size_t row = 0; row < mean.size(); ++row) {
    prediction.lower.values<double>()[row] -= normal_95th * deviation(row);
    prediction.upper.values<double>()[row] += normal_95th * deviation(row);
  }
  return prediction;
}

Prediction for_each_query_row(const TaskData& data, const Split& split, std::span<const double> outputs,
                              double deviation) {
  std::vector<double> values;
  for (std::size_t i = 0; i < split.query.size(); ++i)
    values.insert(values.end(), outputs.begin(), outputs.end());
  return with_interval(data, Tensor({split.query.size(), outputs.size()}, std::move(values)),
                       [=](std::size_t) { return deviation; });
}

double root_mean_square(const Numbers& values) {
  return values.empty() ? 0 : std::sqrt(dot(values, values) / static_cast<double>(values.size()));
}

/// The last of the rows that is within half a step of a time.
std::optional<std::size_t> row_at(const TaskData& data, const Rows& rows, double time, double step) {
  const auto after =
      std::ranges::upper_bound(rows, time + step / 2, {}, [&](std::size_t row) { return data.time[row]; });
  if (after == rows.begin() || data.time[after[-1]] <= time - step / 2) return std::nullopt;
  return after[-1];
}

/// Across one season if any rows are that far apart, and else from row to row.
Numbers changes_of(const TaskData& data, const Rows& rows, const Cadence& cadence) {
  Numbers changes;
  for (std::size_t i = 1; cadence.period > 1 && i < rows.size(); ++i) {
    const double before = data.time[rows[i]] - cadence.step * static_cast<double>(cadence.period);
    if (const auto earlier = row_at(data, rows, before, cadence.step))
      changes.push_back(data.target[rows[i]] - data.target[*earlier]);
  }
  if (!changes.empty()) return changes;
  for (std::size_t i = 1; i < rows.size(); ++i)
    changes.push_back(data.target[rows[i]] - data.target[rows[i - 1]]);
  return changes;
}

/// Each query row gets the value of a support row. The error grows as a random walk's, season by season.
Prediction repeated(const TaskData& data, const Split& split, const Rows& sources, const Cadence& cadence) {
  const double change = root_mean_square(changes_of(data, split.support, cadence));
  return with_interval(data, data.targets(sources), [&](std::size_t i) {
    const double steps = (data.time[split.query[i]] - data.time[sources[i]]) / cadence.step;
    return change * std::sqrt(std::max(steps / static_cast<double>(cadence.period), 1.0));
  });
}

Prediction own_mean(const BaselineInput& input, const Split& split) {
  const Tensor targets = input.data.targets(split.support);
  std::vector<double> means(input.data.outputs());
  for (std::size_t i = 0; i < targets.size(); ++i) means[i % means.size()] += targets[i];
  for (double& mean : means) mean /= static_cast<double>(split.support.size());
  Numbers errors = values_at(input.data.target, split.support);
  for (double& error : errors) error -= means[0];
  return for_each_query_row(input.data, split, means, root_mean_square(errors));
}

Prediction last_value(const BaselineInput& input, const Split& split) {
  return repeated(input.data, split, Rows(split.query.size(), split.support.back()), {input.cadence.step, 1});
}

/// The latest support row on a query row's weekday, or else the latest of all.
Prediction same_weekday(const BaselineInput& input, const Split& split) {
  const TaskData& data = input.data;
  Rows latest(7, split.support.back());
  for (const std::uint32_t row : split.support) latest[weekday_of(data.time[row])] = row;
  Rows rows;
  for (const std::size_t row : split.query) rows.push_back(latest[weekday_of(data.time[row])]);
  return repeated(data, split, rows, {seconds_per_day, 7});
}

/// The latest support row at a query row's place in the season, or else the latest of all.
Prediction last_season(const BaselineInput& input, const Split& split) {
  constexpr int most_gaps = 8;
  const auto& [data, learned, cadence] = input;
  const double length = cadence.step * static_cast<double>(cadence.period);
  Rows rows;
  for (const std::size_t row : split.query) {
    const double ahead = data.time[row] - data.time[split.support.back()] - cadence.step / 2;
    const double seasons = std::max(std::ceil(ahead / length), 1.0);
    std::optional<std::size_t> found;
    for (int gaps = 0; !found && gaps < most_gaps; ++gaps)
      found = row_at(data, split.support, data.time[row] - (seasons + gaps) * length, cadence.step);
    rows.push_back(static_cast<std::uint32_t>(found.value_or(split.support.back())));
  }
  return repeated(data, split, rows, cadence);
}

Prediction by_smoothing(const BaselineInput& input, const Split& split) {
  const auto in_steps = [&](const Rows& rows) {
    Numbers times = values_at(input.data.time, rows);
    for (double& time : times) {
      time = (time - input.data.time[split.support[0]]) / input.cadence.step;
      // Months are of different lengths.
      if (std::abs(time - std::round(time)) < 0.15) time = std::round(time);
    }
    return times;
  };
  const std::vector<Spread> forecasts =
      smoothed_forecasts(in_steps(split.support), values_at(input.data.target, split.support),
                         input.cadence.period, in_steps(split.query));
  Numbers means;
  for (const Spread& forecast : forecasts) means.push_back(forecast.mean);
  return with_interval(input.data, Tensor({forecasts.size(), 1}, std::move(means)),
                       [&](std::size_t row) { return deviation_of(forecasts[row]); });
}

Prediction training_mean(const BaselineInput& input, const Split& split) {
  const Scaling& scaling = input.learned.scaling;
  return for_each_query_row(input.data, split, scaling.output_means(), scaling.deviations.back());
}

Prediction by_mixed_model(const BaselineInput& input, const Split& split) {
  const TaskData& data = input.data;
  return input.learned.mixed->predict(data.points(split.task, support_within_limit(data, split)),
                                      data.points(split.task, split.query).x);
}

Prediction by_random_effects(const BaselineInput& input, const Split& split) {
  return input.learned.random_effects->predict(input.data, split);
}

bool is_series(const BaselineInput& input) { return !input.data.time.empty() && input.data.classes == 0; }

}  // namespace

extern const Baseline own_mean_row{"own-mean", own_mean};
extern const Baseline last_value_row{"last-value", last_value,
                                     [](auto& input) { return !input.data.time.empty(); }};
extern const Baseline same_weekday_row{"same-weekday", same_weekday,
                                       [](auto& input) { return input.data.weekly; }};
extern const Baseline last_season_row{"last-season", last_season, is_series};
extern const Baseline training_mean_row{
    .name = "training-mean", .predict = training_mean, .needs_support = false};
extern const Baseline mixed_model_row{.name = "mixed-model",
                                      .predict = by_mixed_model,
                                      .suits = [](auto& input) { return input.learned.mixed.has_value(); },
                                      .needs_support = false,
                                      .rough = false};
extern const Baseline mixed_slopes_row{
    .name = "mixed-slopes",
    .predict = by_random_effects,
    .suits = [](auto& input) { return input.learned.random_effects && input.data.classes == 0; },
    .needs_support = false,
    .rough = false};
extern const Baseline mixed_logistic_row{
    .name = "mixed-logistic",
    .predict = by_random_effects,
    .suits = [](auto& input) { return input.learned.random_effects && input.data.classes > 0; },
    .needs_support = false};
extern const Baseline smoothing_row{
    .name = "exponential-smoothing", .predict = by_smoothing, .suits = is_series, .rough = false};

std::vector<const Baseline*> baselines_for(const BaselineInput& input) {
  std::vector<const Baseline*> table{
      TANML_ROW(Baseline, own_mean_row),      TANML_ROW(Baseline, last_value_row),
      TANML_ROW(Baseline, same_weekday_row),  TANML_ROW(Baseline, last_season_row),
      TANML_ROW(Baseline, training_mean_row), TANML_ROW(Baseline, mixed_model_row),
      TANML_ROW(Baseline, mixed_slopes_row),  TANML_ROW(Baseline, mixed_logistic_row),
      TANML_ROW(Baseline, smoothing_row),
  };
  std::erase_if(table, [&](const Baseline* row) { return !row->suits(input); });
  return table;
}

Prediction predict_by(const Baseline& baseline, const BaselineInput& input, const Split& split) {
  return (baseline.needs_support && split.support.empty() ? training_mean : baseline.predict)(input, split);
}

std::optional<double> usual_change(const BaselineInput& input, const Rows& rows) {
  if (!is_series(input)) return std::nullopt;
  Mean size;
  for (const double change : changes_of(input.data, rows, input.cadence)) size.add(std::abs(change));
  return size.value() > 0 ? std::optional(size.value()) : std::nullopt;
}

}  // namespace tanml::meta::detail
