// The default recipe, on tables like those that users bring.
#include <array>
#include <cmath>
#include <numbers>

#include "fixtures.hpp"
#include "io/csv/date_text.hpp"
#include "support/messages.hpp"

namespace tanml::meta {
namespace {

/// Four weeks of daily sales. Each shop has its own size and its own taste for weekends.
Table daily_sales(int shops, std::uint64_t seed) {
  Random random(seed);
  std::string rows;
  for (int shop = 0; shop < shops; ++shop) {
    const double size = random.uniform(50, 200);
    const double weekend = random.uniform(0.2, 0.8);
    const std::size_t opening = 19'000 + random.below(100);
    for (std::size_t day = opening; day < opening + 28; ++day) {
      const double lift = std::array{0.0, 0.4, 1.0, -0.6, -0.2, -0.2, -0.1}.at(day % 7);
      rows += fmt::format("{}-{},{},{}\n", seed, shop,
                          detail::date_text(static_cast<double>(day) * detail::seconds_per_day),
                          size * (1 + weekend * lift + 0.08 * random.normal()));
    }
  }
  return table_of(rows, /*ordered=*/true);
}

TEST_CASE("daily sales are predicted better than by the same weekday before") {
  const Model model = Model::train(daily_sales(30, 1), {.iterations = 150});
  CHECK(baseline(model.evaluate(daily_sales(30, 2)).front().overall, "same-weekday").ratio < 1);
}

/// Sinusoids of 10 points, but every tenth task is a step.
Table sines_and_steps(int tasks, std::uint64_t seed) {
  Random random(seed);
  std::string rows;
  for (int task = 0; task < tasks; ++task) {
    const double height = random.uniform(0.5, 1.5);
    const double shift = random.uniform(-1, 1);
    for (int point = 0; point < 10; ++point) {
      const double x = random.uniform(-std::numbers::pi, std::numbers::pi);
      const double y = task % 10 == 0 ? std::copysign(height, x - shift) : height * std::sin(x - shift);
      rows += fmt::format("{}-{},{},{}\n", seed, task, x, y + 0.05 * random.normal());
    }
  }
  return table_of(rows);
}

TEST_CASE("steps among sinusoids get the higher outlier scores") {
  const Model model = Model::train(sines_and_steps(100, 1), {.iterations = 200});
  const std::vector<TaskExplanation> tasks = model.explain(sines_and_steps(100, 2)).front().tasks;
  int ordered_pairs = 0;
  for (std::size_t step = 0; step < tasks.size(); step += 10) {
    for (std::size_t sine = 0; sine < tasks.size(); ++sine) {
      if (sine % 10 != 0 && tasks[step].outlier_score > tasks[sine].outlier_score) ++ordered_pairs;
    }
  }
  CHECK(ordered_pairs > 0.9 * 10 * 90);
}

}  // namespace
}  // namespace tanml::meta
