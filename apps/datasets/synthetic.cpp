#include "datasets/synthetic.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace tanml::apps {
namespace {

using autodiff::Random;
using autodiff::Tensor;

/// With the seed in it, so that two seeds' tasks are not taken for the same.
std::string task_name(std::uint64_t seed, std::size_t task) { return fmt::format("s{}-t{}", seed, task + 1); }

std::vector<Tensor> cluster_centres(const LinearOptions& options, Random& random) {
  constexpr double offset = 4;
  std::vector<Tensor> centres(options.clusters, Tensor::full({options.dimensions}, offset));
  if (options.clusters == 2) return {centres.front(), Tensor::full({options.dimensions}, -offset)};
  for (Tensor& centre : centres) {
    for (double& coordinate : centre.values<double>()) coordinate = random.below(2) == 0 ? offset : -offset;
  }
  return centres;
}

meta::Points linear_points(const LinearOptions& options, const Tensor& centre, Random& random) {
  const std::size_t count = options.points;
  const std::size_t dimensions = centre.size();
  const Tensor offset = random.normal_tensor({dimensions}, std::sqrt(options.variance));
  meta::Points points{.x = random.normal_tensor({count, dimensions}), .y = random.normal_tensor({count, 1})};
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t i = 0; i < dimensions; ++i) {
      points.y.values<double>()[row] += (centre[i] + offset[i]) * points.x[row * dimensions + i];
    }
  }
  return points;
}

meta::Points sine_points(const SineOptions& options, bool outlier, Random& random) {
  const bool by_amplitude = options.family == SineFamily::amplitude;
  const double amplitude = by_amplitude ? 1 - random.uniform() : 1;
  const double frequency = by_amplitude ? 1 : random.uniform(1, 1.5);
  const Tensor x = random.uniform_tensor({options.points, 1}, -1, 1);
  Tensor y = x;
  for (double& value : y.values<double>())
    value = amplitude * (outlier ? frequency * value : std::sin(frequency * value));
  return {.x = x, .y = std::move(y)};
}

}  // namespace

std::vector<meta::NamedPoints> linear_tasks(const LinearOptions& options) {
  Random random(options.seed);
  const std::vector<Tensor> centres = cluster_centres(options, random);
  std::vector<meta::NamedPoints> tasks;
  for (std::size_t task = 0; task < options.tasks; ++task) {
    const Tensor& centre = centres[random.below(centres.size())];
    tasks.push_back({task_name(options.seed, task), linear_points(options, centre, random)});
  }
  return tasks;
}

std::vector<meta::NamedPoints> sine_tasks(const SineOptions& options) {
  const auto outliers_among = [&](std::size_t count) {
    return std::lround(options.outliers * static_cast<double>(count));
  };
  Random random(options.seed);
  std::vector<meta::NamedPoints> tasks;
  for (std::size_t task = 0; task < options.tasks; ++task) {
    const bool outlier = outliers_among(task + 1) > outliers_among(task);
    tasks.push_back({task_name(options.seed, task), sine_points(options, outlier, random)});
  }
  return tasks;
}

meta::Columns synthetic_columns(std::size_t dimensions) {
  meta::Columns columns{.task = "task", .targets = {"y"}};
  for (std::size_t i = 1; i <= dimensions; ++i)
    columns.features.push_back(dimensions == 1 ? "x" : fmt::format("x{}", i));
  return columns;
}

}  // namespace tanml::apps
