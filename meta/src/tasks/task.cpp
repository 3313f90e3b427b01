#include "tanml/meta/task.hpp"

#include <fmt/core.h>

#include <utility>

namespace tanml::meta {
namespace {

Tensor joined(const Task& task, Tensor Points::*column) {
  const Tensor& support = task.support.*column;
  const Tensor& query = task.query.*column;
  if (task.support.size() == 0) return query;
  if (task.query.size() == 0) return support;
  const std::size_t width = support.size() / task.support.size();
  if (query.size() != task.query.size() * width) {
    throw Error(fmt::format("the support has shape {}, but the query has {}",
                            autodiff::to_string(support.shape()), autodiff::to_string(query.shape())));
  }
  std::vector<double> values;
  values.reserve(support.size() + query.size());
  for (const Tensor* part : {&support, &query}) {
    for (std::size_t i = 0; i < part->size(); ++i) values.push_back((*part)[i]);
  }
  return {{task.support.size() + task.query.size(), width}, std::move(values)};
}

}  // namespace

Points all_points(const Task& task) { return {.x = joined(task, &Points::x), .y = joined(task, &Points::y)}; }

Tensor one_hot(std::span<const std::size_t> labels, std::size_t classes) {
  Tensor targets = Tensor::full({labels.size(), classes}, 0);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] >= classes) {
      throw Error(fmt::format("label {} in row {} is not one of {} classes", labels[row], row, classes));
    }
    targets.values<double>()[row * classes + labels[row]] = 1;
  }
  return targets;
}

}  // namespace tanml::meta
