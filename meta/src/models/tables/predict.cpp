#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/memory.hpp"
#include "io/text.hpp"
#include "learner/heads/head.hpp"
#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {
namespace {

/// That of a learner's own intervals.
constexpr double usual_level = 0.9;

template <class Value>
Tensor column_of(std::span<const RowForecast> rows, const Value& value) {
  Numbers values(rows.size());
  std::ranges::transform(rows, values.begin(), value);
  return {{rows.size(), 1}, std::move(values)};
}

TargetPrediction of_numbers(const Distribution& distribution, std::span<const RowForecast> rows,
                            const PredictOptions& options) {
  const auto quantile = [&](double level) {
    return [&, level](const RowForecast& row) { return distribution.quantile(row, level); };
  };
  // Where nearly every value is 0, the mean would lie above the interval.
  const auto lower = [&](const RowForecast& row) {
    return std::min(quantile((1 - options.level) / 2)(row), row.mean());
  };
  const auto upper = [&](const RowForecast& row) {
    return std::max(quantile((1 + options.level) / 2)(row), row.mean());
  };
  TargetPrediction prediction{.target = {},
                              .values = {column_of(rows, std::mem_fn(&RowForecast::mean)),
                                         column_of(rows, lower), column_of(rows, upper)}};
  for (const double level : options.quantiles) prediction.quantiles[level] = column_of(rows, quantile(level));
  return prediction;
}

TargetPrediction of_two_classes(std::span<const RowForecast> rows) {
  // No class is ever ruled out.
  constexpr double least = 1e-4;
  Numbers chances;
  for (const RowForecast& row : rows) {
    const double second = std::clamp(row.mean(), least, 1 - least);
    chances.insert(chances.end(), {1 - second, second});
  }
  return {.target = {}, .values = {Tensor({rows.size(), 2}, std::move(chances))}};
}

void check_finite(const TargetPrediction& prediction, const TaskData& data, const Split& split) {
  const auto check = [&](const Tensor& field) {
    if (!std::ranges::all_of(field.values<double>(),
                             [](double value) { return std::abs(value) < max_magnitude; }))
      throw overflow_in(data, split);
  };
  const auto& [mean, lower, upper] = prediction.values;
  for (const Tensor* field : {&mean, &lower, &upper}) check(*field);
  for (const auto& [level, values] : prediction.quantiles) check(values);
}

}  // namespace

bool gives_intervals(const ModelData& model, const TargetModel& learned) {
  return has_intervals(make_learner(learned.spec, learned.shape(model.encoding.time_input())));
}

void check_levels(const PredictOptions& options) {
  const auto check = [](const char* name, double level) {
    if (!(level > 0 && level < 1))
      throw Error(fmt::format("{} is {}, but must be above 0 and below 1", name, level));
  };
  check("the level", options.level);
  for (const double level : options.quantiles) check("a quantile", level);
  if (options.quantiles.size() > PredictOptions::most_quantiles) {
    throw Error(fmt::format("there are {} quantiles, but the limit is {}", options.quantiles.size(),
                            PredictOptions::most_quantiles));
  }
}

void check_predict_options(const PredictOptions& options, const Columns& columns, bool has_quantiles) {
  if (options != PredictOptions{} && !has_quantiles) {
    const bool classes = columns.kinds.at(columns.targets[0]) == ColumnKind::category;
    throw Error(fmt::format("{} has no quantiles or level: {}", in_quotes(columns.targets[0]),
                            classes ? "it has classes" : "the paper's recipe predicts only a mean"));
  }
  check_levels(options);
}

void check_predict_options(const ModelData& model, const PredictOptions& options) {
  const auto has_quantiles = [&](const TargetModel& learned) { return gives_intervals(model, learned); };
  check_predict_options(options, model.encoding.columns, std::ranges::any_of(model.targets, has_quantiles));
}

TargetPrediction from_interval(Prediction own, bool stops_at_zero, const PredictOptions& options) {
  if (options.level == usual_level && options.quantiles.empty())
    return {.target = {}, .values = std::move(own)};
  std::vector<RowForecast> rows;
  for (const Spread& spread : spreads_of(own))
    rows.push_back({spread, {.least = stops_at_zero ? 0 : -max_magnitude}});
  TargetPrediction prediction = of_numbers({}, rows, options);
  if (options.level == usual_level) prediction.values = std::move(own);
  return prediction;
}

TargetPrediction blank_prediction(const ModelData& model, std::size_t target, std::size_t rows,
                                  const PredictOptions& options) {
  const TargetModel& learned = model.targets[target];
  check_memory(sizeof(double) * static_cast<double>(2 * rows * (options.quantiles.size() + 3)),
               fmt::format("{} of {}", counted(options.quantiles.size(), "quantile"), counted(rows, "row")),
               "ask for fewer of either");
  const Tensor blank = Tensor::full({rows, learned.scaling.outputs()}, missing);
  TargetPrediction prediction{
      model.encoding.columns.targets[target], model.encoding.classes(target), {blank}};
  if (!gives_intervals(model, learned)) return prediction;
  prediction.values = {blank, blank, blank};
  for (const double level : options.quantiles) prediction.quantiles[level] = blank;
  return prediction;
}

void copy_row(const TargetPrediction& from, std::size_t row, TargetPrediction& to, std::size_t place) {
  const std::size_t width = to.values.mean.shape()[1];
  const auto copy = [&](const Tensor& source, Tensor& field) {
    std::copy_n(&source.values<double>()[row * width], width, &field.values<double>()[place * width]);
  };
  copy(from.values.mean, to.values.mean);
  if (to.values.lower.size() == 0) return;
  copy(from.values.lower, to.values.lower);
  copy(from.values.upper, to.values.upper);
  auto source = from.quantiles.begin();
  for (auto& [level, field] : to.quantiles) copy((source++)->second, field);
}

Error overflow_in(const TaskData& data, const Split& split) {
  return Error{
      fmt::format("{}: a prediction for task {} overflows: its numbers are far outside the training data's",
                  data.source, in_quotes(data.names[split.task]))};
}

std::vector<TargetPrediction> predict_splits(const ModelData& model, std::size_t target, const TaskData& data,
                                             std::span<const Split> splits, const autodiff::Device& device,
                                             const PredictOptions& options) {
  const TargetModel& learned = model.targets[target];
  std::vector<TargetPrediction> predictions;
  if (const std::optional<Ensemble>& ensemble = learned.ensemble) {
    const std::vector<RowForecast> rows =
        ensemble->predict(ensemble_input(model, target, data, device), splits);
    std::span<const RowForecast> rest(rows);
    for (const Split& split : splits) {
      const auto own = rest.first(split.query.size());
      predictions.push_back(data.classes > 0 ? of_two_classes(own)
                                             : of_numbers(ensemble->distribution, own, options));
      rest = rest.subspan(own.size());
    }
  } else {
    for (Prediction& own : learner_predictions(model, target, data, splits, device))
      predictions.push_back(from_interval(
          std::move(own), stops_at_zero(learned.scaling, data, splits[predictions.size()]), options));
  }
  for (std::size_t i = 0; i < splits.size(); ++i) check_finite(predictions[i], data, splits[i]);
  return predictions;
}

}  // namespace tanml::meta::detail
