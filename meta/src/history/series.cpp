#include "history/series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "history/period.hpp"

namespace tanml::meta::detail {
namespace {

/// Whether an input varies within tasks, and how closely the target follows it: within tasks if so.
std::pair<bool, double> relevance(const TaskData& data, const Scaling::Reader& input,
                                  std::span<const Split> tasks) {
  Mean within;
  Mean within_squares;
  Mean between;
  for (const auto& [task, rows, query] : tasks) {
    for (std::size_t i = 1; i < rows.size(); ++i) {
      const double change = input(task, rows[i]) - input(task, rows[i - 1]);
      within.add(change * (data.target[rows[i]] - data.target[rows[i - 1]]));
      within_squares.add(change * change);
    }
    for (const std::size_t row : rows) between.add(input(task, row) * data.target[row]);
  }
  const bool varies = within_squares.total > 0;
  return {varies, std::abs(varies ? within.value() / std::sqrt(within_squares.value()) : between.value())};
}

void choose_inputs(const TaskData& data, const Scaling& scaling, std::span<const Split> tasks, Frame& frame) {
  std::vector<std::pair<double, std::size_t>> varying;
  std::vector<std::pair<double, std::size_t>> constant;
  for (std::size_t input = 0; input < scaling.inputs(); ++input) {
    const Scaling::Reader reader = scaling.reader(data, input);
    if (reader.source == data.time_input) continue;
    const auto [varies, strength] = relevance(data, reader, tasks);
    (varies ? varying : constant).emplace_back(-strength, input);
  }
  for (auto* candidates : {&varying, &constant}) {
    std::ranges::sort(*candidates);
    candidates->resize(std::min(candidates->size(), Frame::most_inputs));
    for (const auto& [strength, input] : *candidates) frame.inputs.push_back(input);
  }
  frame.varying = varying.size();
}

}  // namespace

Frame Frame::fit(const TaskData& data, const Scaling& scaling, std::span<const Split> tasks,
                 std::optional<double> period) {
  Frame frame;
  choose_inputs(data, scaling, tasks, frame);
  Mean weight;
  for (const Split& task : tasks) {
    for (const std::size_t row : task.support) weight.add(data.weight(row));
  }
  frame.mean_weight = weight.value();
  if (data.time.empty()) return frame;

  const Cadence cadence = find_cadence(data, tasks, period);
  if (cadence.period > most_period) {
    throw Error(fmt::format("period is {} of the usual gaps between rows, but the limit is {}",
                            cadence.period, most_period));
  }
  frame.step = cadence.step;
  frame.period = cadence.period;
  Numbers spans;
  for (const Split& task : tasks)
    spans.push_back(data.time[task.support.back()] - data.time[task.support.front()]);
  frame.span = quantile_of(spans, 0.9) / frame.step;
  return frame;
}

SeriesReader::SeriesReader(const Frame& frame, const TaskData& data, const Scaling& scaling)
    : frame_(frame), data_(data) {
  for (const std::size_t input : frame.inputs) inputs_.push_back(scaling.reader(data, input));
}

const Series& SeriesReader::operator()(const SplitView& split) {
  for (Numbers* field : {&series_.y, &series_.weights, &series_.x, &series_.steps, &series_.time})
    field->clear();
  for (const RowSpan rows : {split.support, split.query}) {
    for (const std::size_t row : rows) {
      series_.y.push_back(data_.target[row]);
      series_.weights.push_back(data_.weight(row) / frame_.mean_weight);
      for (const Scaling::Reader& input : inputs_) series_.x.push_back(input(split.task, row));
      if (!data_.time_input) continue;
      series_.steps.push_back(data_.time[row] / frame_.step);
      series_.time.push_back(data_.inputs[*data_.time_input].at(split.task, row));
    }
  }
  return series_;
}

}  // namespace tanml::meta::detail
