#include "experiments/points.hpp"

#include <numeric>

namespace tanml::apps::experiments {
namespace {

using meta::Tensor;

void append_row(const Tensor& matrix, std::size_t row, std::vector<double>& values) {
  const std::size_t width = matrix.shape().at(1);
  for (std::size_t i = row * width; i < (row + 1) * width; ++i) values.push_back(matrix[i]);
}

}  // namespace

meta::Points all_points(const meta::Task& task) {
  const auto joined = [&](Tensor meta::Points::*column) {
    std::vector<double> values;
    for (const meta::Points* points : {&task.support, &task.query}) {
      for (std::size_t row = 0; row < points->size(); ++row) append_row(points->*column, row, values);
    }
    return Tensor({task.support.size() + task.query.size(), (task.query.*column).shape().at(1)},
                  std::move(values));
  };
  return {joined(&meta::Points::x), joined(&meta::Points::y)};
}

meta::Points reordered(const meta::Points& points, std::span<const std::size_t> rows) {
  const auto chosen = [&](const Tensor& matrix) {
    std::vector<double> values;
    for (const std::size_t row : rows) append_row(matrix, row, values);
    return Tensor({rows.size(), matrix.shape().at(1)}, std::move(values));
  };
  return {chosen(points.x), chosen(points.y)};
}

Tasks halved(std::span<const meta::NamedPoints> tasks) {
  Tasks halves;
  for (const auto& [name, points] : tasks) {
    std::vector<std::size_t> rows(points.size());
    std::iota(rows.begin(), rows.end(), 0);
    halves.push_back({reordered(points, std::span(rows).first(rows.size() / 2)),
                      reordered(points, std::span(rows).subspan(rows.size() / 2))});
  }
  return halves;
}

}  // namespace tanml::apps::experiments
