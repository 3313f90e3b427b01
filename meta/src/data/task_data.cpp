#include "data/task_data.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace tanml::meta::detail {

Rows Split::rows() const {
  Rows all = support;
  all.insert(all.end(), query.begin(), query.end());
  return all;
}

std::vector<SplitView> views_of(std::span<const Split> splits) {
  std::vector<SplitView> views;
  views.reserve(splits.size());
  for (const auto& [task, support, query] : splits) views.push_back({task, support, query});
  return views;
}

TaskData TaskData::of_inputs(const Tensor& x) {
  const std::size_t rows = x.shape()[0];
  TaskData data{.names = {""},
                .offsets = {0, static_cast<std::uint32_t>(rows)},
                .inputs = std::vector<Input>(x.shape()[1]),
                .target = std::vector(rows, missing)};
  for (std::size_t i = 0; i < x.size(); ++i) data.inputs[i % data.inputs.size()].values.push_back(x[i]);
  return data;
}

void TaskData::leave_out(std::size_t row) {
  weights.resize(target.size(), 1);
  weights[row] = 0;
}

std::vector<Split> TaskData::all_tasks() const {
  std::vector<Split> splits(task_count());
  for (std::size_t task = 0; task < splits.size(); ++task) {
    const auto own = std::span(target).subspan(offsets[task], offsets[task + 1] - offsets[task]);
    const auto open = std::ranges::count_if(own, [](double y) { return std::isnan(y); });
    splits[task].task = task;
    splits[task].support.reserve(own.size() - open);
    splits[task].query.reserve(open);
    for (std::uint32_t row = offsets[task]; row < offsets[task + 1]; ++row) {
      if (std::isnan(target[row])) {
        splits[task].query.push_back(row);
      } else if (weight(row) > 0) {
        splits[task].support.push_back(row);
      }
    }
  }
  return splits;
}

std::vector<double> TaskData::Input::in(std::span<const Split> splits) const {
  std::vector<double> found;
  for (const Split& split : splits) {
    for (const std::size_t row : split.support) found.push_back(at(split.task, row));
    for (const std::size_t row : split.query) found.push_back(at(split.task, row));
  }
  return found;
}

Tensor TaskData::targets(RowSpan rows) const {
  std::vector<double> y;
  y.reserve(rows.size() * outputs());
  for (const std::size_t row : rows) {
    if (classes == 0) y.push_back(target[row]);
    for (std::size_t i = 0; i < classes; ++i) y.push_back(target[row] == static_cast<double>(i) ? 1 : 0);
  }
  return {{rows.size(), outputs()}, std::move(y)};
}

Points TaskData::points(std::size_t task, RowSpan rows) const {
  std::vector<double> x;
  x.reserve(rows.size() * inputs.size());
  for (const std::size_t row : rows) {
    for (const Input& input : inputs) x.push_back(input.at(task, row));
  }
  return {.x = Tensor({rows.size(), inputs.size()}, std::move(x)), .y = targets(rows)};
}

Task TaskData::task(std::size_t task, std::size_t support_rows) const {
  Rows rows(offsets[task + 1] - offsets[task]);
  std::iota(rows.begin(), rows.end(), offsets[task]);
  return {points(task, std::span(rows).first(support_rows)),
          points(task, std::span(rows).subspan(support_rows))};
}

TaskData TaskData::select(std::span<const Split> splits, std::span<const std::size_t> order) const {
  TaskData selected{.source = source,
                    .task_column = task_column,
                    .target_column = target_column,
                    .classes = classes,
                    .time_input = time_input,
                    .weekly = weekly,
                    .dated = dated};
  Rows tasks;
  Rows rows;
  for (std::size_t i = 0; i < (order.empty() ? splits.size() : order.size()); ++i) {
    const Split& split = splits[order.empty() ? i : order[i]];
    tasks.push_back(static_cast<std::uint32_t>(split.task));
    for (const Rows* part : {&split.support, &split.query})
      rows.insert(rows.end(), part->begin(), part->end());
    selected.offsets.push_back(static_cast<std::uint32_t>(rows.size()));
  }
  selected.names = values_at(names, tasks);
  for (const auto& [values, per_task] : inputs)
    selected.inputs.push_back({values_at(values, per_task ? tasks : rows), per_task});
  selected.target = values_at(target, rows);
  if (!weights.empty()) selected.weights = values_at(weights, rows);
  if (!time.empty()) selected.time = values_at(time, rows);
  return selected;
}

}  // namespace tanml::meta::detail
