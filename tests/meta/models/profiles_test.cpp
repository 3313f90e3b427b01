#include <cmath>

#include "fixtures.hpp"
#include "support/messages.hpp"

namespace tanml::meta {
namespace {

std::string line_at(const std::string& name, double level, double zigzag = 0) {
  std::string rows;
  for (int x = 0; x < 8; ++x)
    rows += fmt::format("{},{},{}\n", name, x / 2, level + (x % 2 == 0 ? zigzag : -zigzag));
  return rows;
}

/// Flat tasks at the levels 0 to 9. One step of 1/2 takes a linear predictor to a flat task's level exactly.
Model model_of_levels() {
  std::string rows;
  for (int level = 0; level < 10; ++level) rows += line_at(fmt::format("level {}", level), level);
  return Model::train(table_of(rows), {.recipe = Recipe::paper,
                                       .algorithm = AlgorithmKind::maml,
                                       .hidden = std::vector<std::size_t>{},
                                       .inner_rate = 0.5,
                                       .iterations = 1});
}

TEST_CASE("the nearest tasks are those predicted most alike with distances in the target's units") {
  const std::vector<TaskExplanation> tasks =
      model_of_levels().explain(table_of(line_at("new", 6.25) + line_at("level 0", 0)), 2).front().tasks;
  REQUIRE(tasks.at(0).nearest.size() == 2);
  CHECK(tasks[0].nearest[0].name == "level 6");
  CHECK(tasks[0].nearest[0].distance == doctest::Approx(0.25));
  CHECK(tasks[0].nearest[1].name == "level 7");
  CHECK(tasks.at(1).nearest.at(0).name == "level 1");
}

TEST_CASE("a task is an outlier if it cannot be predicted but not for its level") {
  const Table table = table_of(line_at("usual", 4) + line_at("far", 40) + line_at("wild", 4, 10));
  const std::vector<TaskExplanation> tasks = model_of_levels().explain(table).front().tasks;
  REQUIRE(tasks.size() == 3);
  // Both flat tasks have the shape of every training task.
  CHECK(tasks[0].outlier_score == doctest::Approx(1).epsilon(0.05));
  CHECK(tasks[1].outlier_score == doctest::Approx(1).epsilon(0.05));
  CHECK(tasks[2].outlier_score > 100);
  CHECK(tasks[2].percentile == 100);
}

}  // namespace
}  // namespace tanml::meta
