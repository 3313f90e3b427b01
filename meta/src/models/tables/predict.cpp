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
  const Quantile low(distribution, (1 - options.level) / 2);
  const Quantile high(distribution, (1 + options.level) / 2);
  // Where nearly every value is 0, the mean would lie above the interval.
  const auto lower = [&](const RowForecast& row) { return std::min(low(row), row.mean()); };
  const auto upper = [&](const RowForecast& row) { return std::max(high(row), row.mean()); };
  TargetPrediction prediction{.target = {},
                              .values = {column_of(rows, std::mem_fn(&RowForecast::mean)),
                                         column_of(rows, lower), column_of(rows, upper)}};
  for (const double level : options.quantiles)
    prediction.quantiles[level] = column_of(rows, Quantile(distribution, level));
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

/// Calls `visit` with each tensor that `own` has, and the same one of `other`.
template <class Own, class Other, class Visit>
void for_each_field(Own& own, Other& other, const Visit& visit) {
  visit(own.values.mean, other.values.mean);
  if (own.values.lower.size() == 0) return;
  visit(own.values.lower, other.values.lower);
  visit(own.values.upper, other.values.upper);
  for (auto& [level, values] : own.quantiles) visit(values, other.quantiles.at(level));
}

void check_finite(const TargetPrediction& prediction, const TaskData& data, std::span<const Split> splits) {
  const std::size_t rows = prediction.values.mean.shape()[0];
  std::size_t finite = rows;
  for_each_field(prediction, prediction, [&](const Tensor& field, const Tensor& /*same*/) {
    const std::span<const double> values = field.values<double>();
    const auto end =
        std::ranges::find_if(values, [](double value) { return !(std::abs(value) < max_magnitude); });
    finite = std::min(finite, (end - values.begin()) / field.shape()[1]);
  });
  if (finite == rows) return;
  std::size_t done = 0;
  for (const Split& split : splits) {
    if ((done += split.query.size()) > finite) throw overflow_in(data, split);
  }
}

TargetPrediction by_ensemble(const ModelData& model, std::size_t target, const TaskData& data,
                             std::span<const Split> splits, const autodiff::Device& device,
                             const PredictOptions& options) {
  const Ensemble& ensemble = model.targets[target].ensemble.value();
  const std::vector<RowForecast> rows = ensemble.predict(ensemble_input(model, target, data, device), splits);
  return data.classes > 0 ? of_two_classes(rows) : of_numbers(ensemble.distribution, rows, options);
}

TargetPrediction by_learner(const ModelData& model, std::size_t target, const TaskData& data,
                            std::span<const Split> splits, const autodiff::Device& device,
                            const PredictOptions& options) {
  TargetPrediction own{.target = {},
                       .values = learner_predictions(model, target, data, views_of(splits), device)};
  if (options == PredictOptions{}) return own;
  TargetPrediction whole = blank_prediction(model, target, own.values.mean.shape()[0], options);
  std::size_t first = 0;
  for (const auto& [task, support, query] : splits) {
    const bool stops = stops_at_zero(model.targets[target].scaling, data, support);
    copy_rows(from_interval(rows_of(own, first, query.size()).values, stops, options), 0, whole, first,
              query.size());
    first += query.size();
  }
  return whole;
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

void copy_rows(const TargetPrediction& from, std::size_t row, TargetPrediction& to, std::size_t place,
               std::size_t count) {
  const std::size_t width = to.values.mean.shape()[1];
  for_each_field(to, from, [&](Tensor& field, const Tensor& source) {
    std::ranges::copy(source.values<double>().subspan(row * width, count * width),
                      field.values<double>().subspan(place * width).begin());
  });
}

TargetPrediction rows_of(const TargetPrediction& whole, std::size_t first, std::size_t count) {
  const auto cut = [&](const Tensor& field) {
    if (field.shape().size() < 2) return field;
    const std::size_t width = field.shape()[1];
    const std::span<const double> values = field.values<double>().subspan(first * width, count * width);
    return Tensor({count, width}, Numbers(values.begin(), values.end()));
  };
  const auto& [mean, lower, upper] = whole.values;
  TargetPrediction part{.target = {}, .values = {cut(mean), cut(lower), cut(upper)}};
  for (const auto& [level, values] : whole.quantiles) part.quantiles[level] = cut(values);
  return part;
}

Error overflow_in(const TaskData& data, const Split& split) {
  return Error{
      fmt::format("{}: a prediction for task {} overflows: its numbers are far outside the training data's",
                  data.source, in_quotes(data.names[split.task]))};
}

TargetPrediction predict_splits(const ModelData& model, std::size_t target, const TaskData& data,
                                std::span<const Split> splits, const autodiff::Device& device,
                                const PredictOptions& options) {
  // Enough to fill an adapter's batches, and few enough to stay in a core's cache.
  constexpr std::size_t tasks_of_a_job = 1024;
  const auto predict = [&](std::span<const Split> some) {
    TargetPrediction own = (model.targets[target].ensemble ? by_ensemble : by_learner)(model, target, data,
                                                                                       some, device, options);
    check_finite(own, data, some);
    return own;
  };
  if (splits.size() <= tasks_of_a_job || device.is_accelerator()) return predict(splits);
  std::vector<std::size_t> firsts;
  std::size_t rows = 0;
  for (std::size_t i = 0; i < splits.size(); rows += splits[i++].query.size()) {
    if (i % tasks_of_a_job == 0) firsts.push_back(rows);
  }
  TargetPrediction whole = blank_prediction(model, target, rows, options);
  device.run_jobs(firsts.size(), [&](std::size_t job) {
    const std::span<const Split> rest = splits.subspan(job * tasks_of_a_job);
    const TargetPrediction own = predict(rest.first(std::min(rest.size(), tasks_of_a_job)));
    copy_rows(own, 0, whole, firsts[job], own.values.mean.shape()[0]);
  });
  return whole;
}

}  // namespace tanml::meta::detail
