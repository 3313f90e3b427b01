#include "datasets/examples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace tanml::apps {
namespace {

/// `make_rows` gives one task's features, row by row, and its targets.
template <class MakeRows>
std::vector<meta::NamedPoints> example_tasks(const char* noun, const ExampleOptions& options,
                                             const MakeRows& make_rows) {
  std::vector<meta::NamedPoints> tasks;
  for (std::size_t task = 0; task < options.tasks; ++task) {
    // Each task has its own stream, so that more points leave the first ones as they were.
    autodiff::Random random((options.seed << 32) + task);
    std::vector<double> x;
    std::vector<double> y;
    make_rows(random, x, y);
    const std::size_t features = x.size() / options.points;
    const std::string name =
        fmt::format("{}-{}{}", noun, options.seed > 0 ? fmt::format("{}-", options.seed) : "", task + 1);
    tasks.push_back(
        {name, {{{options.points, features}, std::move(x)}, {{options.points, 1}, std::move(y)}}});
  }
  return tasks;
}

}  // namespace

std::vector<meta::NamedPoints> shop_tasks(const ExampleOptions& options) {
  constexpr double first_day = 19'723;
  constexpr std::array week{-0.2, -0.25, -0.15, -0.05, 0.2, 0.45, 0.0};
  return example_tasks(
      "shop", options, [&](autodiff::Random& random, std::vector<double>& x, std::vector<double>& y) {
        double level = std::log(120) + 0.7 * random.normal();
        const double trend = 0.0015 * random.normal();
        const double weekend = random.uniform(0.3, 1.3);
        const double lift = random.uniform(0.15, 0.45);
        for (std::size_t day = 0; day < options.points; ++day) {
          const double promotion = random.uniform() < 0.08 ? 1 : 0;
          level += trend * std::exp(-static_cast<double>(day) / 1000) + 0.01 * random.normal();
          x.insert(x.end(), {86'400 * (first_day + static_cast<double>(day)), promotion});
          y.push_back(std::round(
              std::exp(level + weekend * week.at(day % 7) + lift * promotion + 0.07 * random.normal())));
        }
      });
}

meta::Columns shop_columns() {
  return {.task = "shop",
          .targets = {"sales"},
          .features = {"day", "promotion"},
          .kinds = {{"day", meta::ColumnKind::date}}};
}

std::vector<meta::NamedPoints> patient_tasks(const ExampleOptions& options) {
  return example_tasks(
      "patient", options, [&](autodiff::Random& random, std::vector<double>& x, std::vector<double>& y) {
        const double age = std::round(random.uniform(35, 85));
        const double diabetes = random.uniform() < 0.35 ? 1 : 0;
        const double start = std::max(30.0, 75 - 0.6 * (age - 60) + 11 * random.normal());
        const double fall =
            (random.uniform() < 0.2 ? 0.02 : 0.003) + 0.005 * diabetes + 0.001 * random.normal();
        double month = 0;
        for (std::size_t visit = 0; visit < options.points; ++visit) {
          x.insert(x.end(), {month, age, diabetes});
          y.push_back(std::round(10 * start * std::exp(-std::abs(fall) * month + 0.04 * random.normal())) /
                      10);
          month += std::round(random.uniform(2, 7));
        }
      });
}

meta::Columns patient_columns() {
  return {.task = "patient", .targets = {"egfr"}, .features = {"month", "age", "diabetes"}};
}

}  // namespace tanml::apps
