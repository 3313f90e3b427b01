#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/text.hpp"
#include "learner/heads/head.hpp"
#include "models/tables/model_data.hpp"

namespace tanml::meta {
namespace detail {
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

/// A model without an ensemble has only its learner's interval. Its distribution is normal on either side.
TargetPrediction of_learner(Prediction own, bool stops_at_zero, const PredictOptions& options) {
  if (options.level == usual_level && options.quantiles.empty())
    return {.target = {}, .values = std::move(own)};
  std::vector<RowForecast> rows;
  for (const Spread& spread : spreads_of(own))
    rows.push_back({spread, {.least = stops_at_zero ? 0 : -max_magnitude}});
  TargetPrediction prediction = of_numbers({}, rows, options);
  if (options.level == usual_level) prediction.values = std::move(own);
  return prediction;
}

/// The tensors, in one order.
std::vector<Tensor*> fields_of(TargetPrediction& prediction) {
  std::vector<Tensor*> fields{&prediction.values.mean, &prediction.values.lower, &prediction.values.upper};
  for (auto& [level, values] : prediction.quantiles) fields.push_back(&values);
  return fields;
}

void check_finite(TargetPrediction& prediction, const TaskData& data, const Split& split) {
  for (const Tensor* field : fields_of(prediction)) {
    if (!std::ranges::all_of(field->values<double>(),
                             [](double value) { return std::abs(value) < max_magnitude; }))
      throw overflow_in(data, split);
  }
}

bool gives_intervals(const ModelData& model, const TargetModel& learned) {
  return has_intervals(make_learner(learned.spec, learned.shape(model.encoding.time_input())));
}

void check_options(const ModelData& model, const PredictOptions& options) {
  const auto has_quantiles = [&](const TargetModel& learned) { return gives_intervals(model, learned); };
  if (options != PredictOptions{} && std::ranges::none_of(model.targets, has_quantiles)) {
    throw Error(fmt::format(
        "{} has no quantiles or level: {}", in_quotes(model.encoding.columns.targets[0]),
        model.encoding.classes(0).empty() ? "the paper's recipe predicts only a mean" : "it has classes"));
  }
  const auto check = [](const char* name, double level) {
    if (!(level > 0 && level < 1))
      throw Error(fmt::format("{} is {}, but must be above 0 and below 1", name, level));
  };
  check("the level", options.level);
  for (const double level : options.quantiles) check("a quantile", level);
}

TargetPrediction predict_target(const ModelData& model, std::size_t target, const TableData& table,
                                const RunOptions& run, const PredictOptions& asked) {
  const TaskData data = model.encoding.apply(table, target);
  const TargetModel& learned = model.targets[target];
  const bool intervals = gives_intervals(model, learned);
  const PredictOptions options = intervals ? asked : PredictOptions{};
  std::vector<Split> splits = data.all_tasks();
  std::erase_if(splits, [](const Split& split) { return split.query.empty(); });
  learned.screen(data, table, splits, run.note);
  std::vector<TargetPrediction> predictions =
      predict_splits(model, target, data, splits, run.device, options);

  const auto unsupported =
      std::ranges::count_if(splits, [](const Split& split) { return split.support.empty(); });
  if (unsupported > 0) {
    run.note(fmt::format("Predicted {} without any value of {} to adapt to.", counted(unsupported, "task"),
                         in_quotes(data.target_column)));
  }
  // Each field is a matrix with a row for each of the table's open rows.
  const std::size_t width = data.outputs();
  const Tensor blank = Tensor::full({table.open_rows.size(), width}, missing);
  TargetPrediction whole{.target = data.target_column,
                         .classes = model.encoding.classes(target),
                         .values = intervals ? Prediction{blank, blank, blank} : Prediction{blank}};
  for (const double level : options.quantiles) whole.quantiles[level] = blank;
  const std::vector<Tensor*> to = fields_of(whole);
  for (std::size_t i = 0; i < splits.size(); ++i) {
    const auto& [task, support, query] = splits[i];
    const std::vector<Tensor*> from = fields_of(predictions[i]);
    for (std::size_t row = 0; row < query.size(); ++row) {
      const std::size_t place = table.open_place(table.tasks[task].rows[query[row] - data.offsets[task]]);
      for (std::size_t field = 0; field < (intervals ? to.size() : 1); ++field)
        std::copy_n(&from[field]->values<double>()[row * width], width,
                    &to[field]->values<double>()[place * width]);
    }
  }
  return whole;
}

}  // namespace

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
      predictions.push_back(of_learner(
          std::move(own), stops_at_zero(learned.scaling, data, splits[predictions.size()]), options));
  }
  for (std::size_t i = 0; i < splits.size(); ++i) check_finite(predictions[i], data, splits[i]);
  return predictions;
}

}  // namespace detail

std::vector<TargetPrediction> Model::predict(const Table& table, const RunOptions& run,
                                             const PredictOptions& options) const {
  detail::check_options(*data_, options);
  data_->encoding.note_novelties(table.data(), run.note);
  std::vector<TargetPrediction> predictions;
  for (std::size_t target = 0; target < data_->targets.size(); ++target) {
    predictions.push_back(detail::predict_target(*data_, target, table.data(), run, options));
  }
  return predictions;
}

}  // namespace tanml::meta
