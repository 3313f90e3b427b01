#include "learner/points.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "learner/parts.hpp"

namespace tanml::meta::detail {
namespace {

template <class TensorType, class Visit>
void with_values(TensorType& tensor, Visit visit) {
  if (tensor.precision() == autodiff::Precision::float32) return visit(tensor.template values<float>());
  visit(tensor.template values<double>());
}

/// Into (tasks, rows, width), whose rows are counted across the tasks.
void copy_range(const Tensor& source, const PointRange& range, Tensor& tasks, std::size_t first_row) {
  const std::size_t width = tasks.shape()[2];
  with_values(tasks, [&]<class T>(std::span<T> to) {
    with_values(source, [&](auto values) {
      std::ranges::transform(values.subspan(range.begin * width, range.count * width), &to[first_row * width],
                             [](auto value) { return static_cast<T>(value); });
    });
  });
}

/// Padding repeats a task's first point, so that whatever is computed from it is as finite as that point's
/// own results.
const Tensor& padded(Tensor& tasks, const std::vector<std::size_t>& counts) {
  const std::size_t rows = tasks.shape()[1];
  const std::size_t width = tasks.shape()[2];
  with_values(tasks, [&](auto values) {
    for (std::size_t task = 0; task < counts.size(); ++task) {
      auto* first = &values[task * rows * width];
      for (std::size_t row = std::max<std::size_t>(counts[task], 1); row < rows; ++row)
        std::copy_n(first, width, first + row * width);
    }
  });
  return tasks;
}

/// Unlike a comparison with a Shape, it allocates nothing: each task of each batch is checked.
bool has_shape(const Tensor& tensor, std::initializer_list<std::size_t> shape) {
  return std::equal(shape.begin(), shape.end(), tensor.shape().begin(), tensor.shape().end());
}

Error points_error(const PointsName& name, const std::string& fault) {
  return Error{fmt::format("the {} points of {} task {}: {}", name.part, name.kind, name.task, fault)};
}

void check_finite(const Tensor& tensor, std::size_t width, std::string_view column, const PointsName& name) {
  with_values(tensor, [&](auto values) {
    const auto bad =
        std::find_if(values.begin(), values.end(), [](auto value) { return !std::isfinite(value); });
    if (bad == values.end()) return;
    const std::size_t row = static_cast<std::size_t>(bad - values.begin()) / width;
    throw points_error(name, fmt::format("{} is {} in row {}", column, *bad, row));
  });
}

}  // namespace

std::size_t rows_adapted_to(const Learner& learner, std::size_t rows) {
  return has_head(learner) ? std::min(rows, most_head_rows) : rows;
}

PointRange support_range(const Learner& learner, const PointRange& support) {
  const std::size_t count = rows_adapted_to(learner, support.count);
  return {.points = support.points, .begin = support.begin + support.count - count, .count = count};
}

void PaddedPoints::Draft::append(std::size_t task, const PointRange& range) {
  if (range.count == 0) return;
  const std::size_t first_row = task * x.shape()[1] + counts[task];
  copy_range(range.points->x, range, x, first_row);
  if (y.size() > 0) copy_range(range.points->y, range, y, first_row);
  counts[task] += range.count;
}

PaddedPoints::PaddedPoints(std::string name, const Learner& learner, std::size_t tasks, std::size_t rows)
    : name_(std::move(name)),
      tasks_(tasks),
      rows_(std::max<std::size_t>(rows, 1)),
      inputs_(learner.predictor->inputs()),
      outputs_(learner.predictor->outputs()),
      reduction_(learner.reduction) {}

PaddedPoints::Draft PaddedPoints::draft(const autodiff::Store& store, Targets targets) const {
  return {
      .x = Tensor::full({tasks_, rows_, inputs_}, 0, store.precision()),
      .y = targets == Targets::yes ? Tensor::full({tasks_, rows_, outputs_}, 0, store.precision()) : Tensor(),
      .counts = std::vector<std::size_t>(tasks_)};
}

void PaddedPoints::write(autodiff::Store& store, Draft draft) const {
  store.set_tasks(name_ + "/x", padded(draft.x, draft.counts));
  if (draft.y.size() == 0) return;
  store.set_tasks(name_ + "/y", padded(draft.y, draft.counts));
  Tensor weights = Tensor::full({tasks_, rows_}, 0);
  for (std::size_t task = 0; task < tasks_; ++task) {
    const std::size_t count = draft.counts[task];
    const double weight = reduction_ == Reduction::mean && count > 0 ? 1 / static_cast<double>(count) : 1;
    std::fill_n(&weights.values<double>()[task * rows_], count, weight);
  }
  store.set_tasks(name_ + "/weights", weights);
}

void PaddedPoints::write_all(autodiff::Store& store, std::span<const PointRange> tasks,
                             Targets targets) const {
  Draft all = draft(store, targets);
  for (std::size_t task = 0; task < tasks.size(); ++task) all.append(task, tasks[task]);
  write(store, std::move(all));
}

PointVars PaddedPoints::read(const autodiff::Tape& tape, autodiff::TaskAxis axis) const {
  return {.x = tape.input(name_ + "/x", {rows_, inputs_}, axis),
          .y = tape.input(name_ + "/y", {rows_, outputs_}, axis),
          .weights = tape.input(name_ + "/weights", {rows_}, axis)};
}

void check_inputs(const Points& points, const Predictor& predictor, const PointsName& name) {
  if (points.x.size() == 0 && points.size() == 0) return;
  if (!has_shape(points.x, {points.size(), predictor.inputs()})) {
    throw points_error(name, fmt::format("x has shape {}, but the predictor needs (n, {})",
                                         autodiff::to_string(points.x.shape()), predictor.inputs()));
  }
  check_finite(points.x, predictor.inputs(), "x", name);
}

void check_points(const Points& points, const Predictor& predictor, const PointsName& name) {
  check_inputs(points, predictor, name);
  if (points.y.size() == 0 && points.size() == 0) return;
  const bool is_column = predictor.outputs() == 1 && has_shape(points.y, {points.size()});
  if (!is_column && !has_shape(points.y, {points.size(), predictor.outputs()})) {
    throw points_error(
        name, fmt::format("y has shape {}, but x and the predictor need ({}, {})",
                          autodiff::to_string(points.y.shape()), points.size(), predictor.outputs()));
  }
  check_finite(points.y, predictor.outputs(), "y", name);
}

}  // namespace tanml::meta::detail
