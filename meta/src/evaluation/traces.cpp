#include "evaluation/traces.hpp"

#include <algorithm>
#include <cmath>

#include "data/inputs/input_columns.hpp"
#include "tanml/meta/forecast.hpp"

namespace tanml::meta {
namespace detail {

Tracer::Tracer(const TableData& table, std::size_t target)
    : table_(table),
      target_(table.targets()[target]),
      predicted_(table.row_count(), {missing, missing, missing}),
      starts_(table.row_count()) {}

void Tracer::add(std::size_t row, const Prediction& prediction, std::size_t place) {
  const auto& [mean, lower, upper] = prediction;
  predicted_[row][0] = mean[(place + 1) * mean.shape().back() - 1];
  if (lower.size() > 0) predicted_[row] = {mean[place], lower[place], upper[place]};
}

Trace Tracer::trace(std::size_t task) const {
  Rows rows = table_.in_time_order(table_.tasks[task].rows);
  std::erase_if(rows,
                [&](std::size_t row) { return is_nan(target_.values[row]) && is_nan(predicted_[row][0]); });
  const Column* order = table_.columns.order ? &table_.column(*table_.columns.order) : nullptr;
  if (!order) {
    const auto rank = [&](std::size_t row) {
      return is_nan(predicted_[row][0]) ? -max_magnitude : predicted_[row][0];
    };
    std::ranges::stable_sort(rows, {}, rank);
  }
  Trace trace{.task = table_.tasks[task].name};
  for (const std::size_t row : rows) {
    if (starts_[row]) trace.starts.push_back(trace.x.size());
    trace.x.push_back(order ? order->values[row] + (order->zones.empty() ? 0 : order->zones[row])
                            : static_cast<double>(trace.x.size() + 1));
    const double y = target_.values[row];
    const bool last_class = y + 1 == static_cast<double>(target_.categories.size());
    trace.y.push_back(target_.categories.empty() || is_nan(y) ? y : last_class ? 1 : 0);
    trace.mean.push_back(predicted_[row][0]);
    trace.lower.push_back(predicted_[row][1]);
    trace.upper.push_back(predicted_[row][2]);
  }
  return trace;
}

}  // namespace detail

std::vector<Trace> traces(const Table& table, const TargetPrediction& prediction, PredictedRows rows) {
  const detail::TableData& data = table.data();
  detail::Tracer tracer(data, data.place_of(prediction.target) - data.columns.features.size());
  detail::Rows predicted;
  for (std::uint32_t row = 0; row < data.row_count(); ++row) {
    if (rows == PredictedRows::open ? data.is_open(row) : data.has_target(row)) predicted.push_back(row);
  }
  const autodiff::Shape& shape = prediction.values.mean.shape();
  if (shape.size() != 2 || shape[0] != predicted.size())
    throw Error("the predictions are not those of this table");
  for (std::size_t i = 0; i < predicted.size(); ++i) tracer.add(predicted[i], prediction.values, i);
  std::vector<Trace> all;
  for (std::size_t task = 0; task < data.tasks.size(); ++task) all.push_back(tracer.trace(task));
  return all;
}

}  // namespace tanml::meta
