#include "data/scaling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/statistics.hpp"

namespace tanml::meta::detail {
namespace {

using Values = std::vector<double>;

struct Moments {
  double mean = 0;
  double deviation = 0;
};

/// Welford's method, under which a constant column's variance is exactly 0.
Moments moments_of(const Values& values) {
  double count = 0;
  double mean = 0;
  double squares = 0;
  for (const double value : values) {
    const double offset = value - mean;
    mean += offset / ++count;
    squares += offset * (value - mean);
  }
  return {mean, std::sqrt(squares / count)};
}

/// Without its sign.
double skewness_of(const Values& values) {
  const auto [mean, deviation] = moments_of(values);
  if (deviation == 0) return 0;
  double cubes = 0;
  for (const double value : values) {
    const double z = (value - mean) / deviation;
    cubes += z * z * z;
  }
  return std::abs(cubes) / static_cast<double>(values.size());
}

Values logarithms(Values values, double scale) {
  for (double& value : values) value = std::asinh(value / scale);
  return values;
}

/// 0 unless the input is skewed and a logarithm mends that, as it does for doses and incomes.
double log_scale_for(const Values& values) {
  const double skewness = skewness_of(values);
  if (skewness < 1) return 0;
  Values sizes;
  for (const double value : values) {
    if (value != 0) sizes.push_back(std::abs(value));
  }
  const auto small = sizes.begin() + std::ssize(sizes) / 20;
  std::nth_element(sizes.begin(), small, sizes.end());
  return skewness_of(logarithms(values, *small)) < skewness / 2 ? *small : 0;
}

void add_column(const Values& values, Scaling& scaling) {
  const auto [mean, deviation] = moments_of(values);
  scaling.means.push_back(mean);
  scaling.deviations.push_back(deviation > 0 ? deviation : mean != 0 ? std::abs(mean) : 1);
}

void add_classes(const Values& targets, Scaling& scaling) {
  Values counts(scaling.classes);
  for (const double target : targets) ++counts[static_cast<std::size_t>(target)];
  for (const double count : counts) {
    scaling.means.push_back(count / static_cast<double>(targets.size()));
    scaling.deviations.push_back(1);
  }
}

}  // namespace

Scaling Scaling::fit(const TaskData& data, std::span<const Split> splits, bool log_inputs) {
  Scaling scaling{.classes = data.classes};
  for (const TaskData::Input& input : data.inputs) {
    const Values values = input.in(splits);
    add_column(values, scaling);
    scaling.log_scales.push_back(log_inputs ? log_scale_for(values) : 0);
  }
  for (std::size_t i = 0; i < data.inputs.size(); ++i) {
    const double scale = scaling.log_scales[i];
    if (scale > 0) add_column(logarithms(data.inputs[i].in(splits), scale), scaling);
  }
  Values targets;
  for (const Split& split : splits) {
    for (const std::size_t row : split.rows()) targets.push_back(data.target[row]);
  }
  (data.classes > 0 ? add_classes : add_column)(targets, scaling);
  return scaling;
}

void Scaling::check(std::size_t table_inputs) const {
  const auto positive = [](double number) { return number > 0; };
  const std::size_t count =
      table_inputs + std::count_if(log_scales.begin(), log_scales.end(), positive) + outputs();
  if (log_scales.size() != table_inputs)
    throw Error(fmt::format("the scaling needs a log scale for each of {} inputs", table_inputs));
  if (means.size() != count || deviations.size() != count ||
      !std::all_of(deviations.begin(), deviations.end(), positive)) {
    throw Error(
        fmt::format("the scaling needs a mean and a positive deviation for each of {} columns", count));
  }
}

double Scaling::Reader::operator()(std::size_t task, std::size_t row) const {
  const double x = input->at(task, row);
  return ((log_scale > 0 ? std::asinh(x / log_scale) : x) - mean) / deviation;
}

Scaling::Reader Scaling::reader(const TaskData& data, std::size_t input) const {
  for (std::size_t source = 0, next = log_scales.size(); next <= input; ++source) {
    if (log_scales[source] > 0 && next++ == input)
      return {source, &data.inputs[source], log_scales[source], means[input], deviations[input]};
  }
  return {input, &data.inputs[input], 0, means[input], deviations[input]};
}

TaskData Scaling::apply(TaskData data) const {
  for (std::size_t i = 0; i < log_scales.size(); ++i) {
    if (log_scales[i] > 0)
      data.inputs.push_back({logarithms(data.inputs[i].values, log_scales[i]), data.inputs[i].per_task});
  }
  for (std::size_t i = 0; i < data.inputs.size(); ++i) {
    for (double& x : data.inputs[i].values) x = (x - means[i]) / deviations[i];
  }
  for (double& y : data.target) y = target(y);
  return data;
}

Tensor Scaling::apply(const Tensor& x) const { return apply(TaskData::of_inputs(x)).task(0, 0).query.x; }

std::vector<Task> Scaling::tasks(const TaskData& data, std::span<const Split> splits) const {
  const TaskData scaled = apply(data.select(splits));
  std::vector<Task> tasks;
  for (const Split& split : splits) tasks.push_back(scaled.task(tasks.size(), split.support.size()));
  return tasks;
}

Task Scaling::joined(const TaskData& data, std::span<const SplitView> splits) const {
  const std::size_t width = inputs();
  std::vector<Reader> readers;
  for (std::size_t input = 0; input < width; ++input) readers.push_back(reader(data, input));
  const auto inputs_of = [&](RowSpan SplitView::*part) {
    std::size_t rows = 0;
    for (const SplitView& split : splits) rows += (split.*part).size();
    Values x(rows * width);
    auto next = x.begin();
    for (const SplitView& split : splits) {
      for (const std::size_t row : split.*part) {
        for (const Reader& input : readers) *next++ = input(split.task, row);
      }
    }
    return Tensor({rows, width}, std::move(x));
  };
  Rows known;
  for (const SplitView& split : splits) known.insert(known.end(), split.support.begin(), split.support.end());
  Tensor y = data.targets(known);
  for (double& value : y.values<double>()) value = target(value);
  return {{inputs_of(&SplitView::support), std::move(y)}, {.x = inputs_of(&SplitView::query)}};
}

Prediction Scaling::restored(Prediction prediction) const {
  if (classes > 0) {
    const std::span<double> logits = prediction.mean.values<double>();
    for (std::size_t i = 0; i < logits.size(); i += classes) apply_softmax(logits.subspan(i, classes));
    return prediction;
  }
  for (Tensor* field : {&prediction.mean, &prediction.lower, &prediction.upper}) {
    for (double& y : field->values<double>()) y = means.back() + deviations.back() * y;
  }
  return prediction;
}

}  // namespace tanml::meta::detail
