#include "experiments/points.hpp"

#include <numeric>

namespace tanml::apps::experiments {

using meta::Tensor;

Numbers numbers_of(const Tensor& tensor) {
  Numbers numbers(tensor.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = tensor[i];
  return numbers;
}

meta::Points all_points(const meta::Task& task) {
  const auto joined = [&](const Tensor& support, const Tensor& query) {
    Numbers values = numbers_of(support);
    for (const double value : numbers_of(query)) values.push_back(value);
    return Tensor({task.support.size() + task.query.size(), query.shape().at(1)}, std::move(values));
  };
  return {joined(task.support.x, task.query.x), joined(task.support.y, task.query.y)};
}

meta::Points reordered(const meta::Points& points, std::span<const std::size_t> rows) {
  const auto chosen = [&](const Tensor& matrix) {
    const std::size_t width = matrix.shape().at(1);
    Numbers values(rows.size() * width);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = matrix[rows[i / width] * width + i % width];
    return Tensor({rows.size(), width}, std::move(values));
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
