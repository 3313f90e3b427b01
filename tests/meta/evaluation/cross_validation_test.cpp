#include "tanml/meta/cross_validation.hpp"

#include <algorithm>

#include "support/messages.hpp"

namespace tanml::meta {
namespace {

/// Each task rises by 1 a row from a level of its own.
Table staircases() {
  std::vector<NamedPoints> tasks;
  for (const double level : {0, 10, -30, 70, 20, -50}) {
    tasks.push_back(
        {std::to_string(level),
         {Tensor({4, 1}, {0, 1, 2, 3}), Tensor({4, 1}, {level, level + 1, level + 2, level + 3})}});
  }
  return {{.task = "task", .targets = {"y"}, .order = "x"}, tasks};
}

Entrant brief_maml(const std::string& name) {
  return {name, {.recipe = Recipe::paper, .algorithm = AlgorithmKind::maml, .iterations = 2}};
}

TEST_CASE("cross-validation scores every task once and ranks entrants among the baselines") {
  Entrant impossible = brief_maml("impossible");
  impossible.settings.sigma2 = 1;
  const Ranking ranking = cross_validate(staircases(), std::vector{brief_maml("brief"), impossible}, 3).at(0);
  CHECK(ranking.tasks.size() == 6);
  CHECK(ranking.failures.at(0).first == "impossible");
  CHECK(std::ranges::count(ranking.contenders, "brief", &Contender::name) == 1);
  // The levels are all that a task has of its own, which is what a mixed model assumes.
  CHECK(ranking.contenders.front().name.starts_with("mixed-"));

  // The last known value is 1 and 2 below the two that follow it.
  const auto last = std::ranges::find(ranking.contenders, "last-value", &Contender::name);
  REQUIRE(last != ranking.contenders.end());
  CHECK(last->error.mean == doctest::Approx(2.5));
  CHECK(last->beaten());
}

TEST_CASE("an entrant may have a baseline's name, and too many folds are refused at once") {
  const std::vector entrants{brief_maml("own-mean")};
  const Ranking ranking = cross_validate(staircases(), entrants, 2).at(0);
  CHECK(std::ranges::count(ranking.contenders, "own-mean", &Contender::name) == 2);
  CHECK_FAILS(cross_validate(staircases(), entrants, SIZE_MAX), "but there are 6");
}

TEST_CASE("each algorithm's entrant takes the settings that it can") {
  for (const Entrant& entrant : algorithm_entrants({.inner_steps = 3, .iterations = 7})) {
    CHECK(entrant.settings.iterations == 7);
    CHECK((entrant.settings.inner_steps == 3) ==
          (entrant.name != "tanml" && entrant.name != "generalized-meta-sgd"));
  }
  CHECK(algorithm_entrants({.algorithm = AlgorithmKind::tanml}).size() == 1);
  CHECK_THROWS_AS(algorithm_entrants({.algorithm = AlgorithmKind::tanml, .inner_steps = 3}), Error);
}

TEST_CASE("cross-validation refuses what it cannot rank, and can be stopped") {
  const std::vector entrants{brief_maml("a"), brief_maml("b")};
  CHECK_FAILS(cross_validate(staircases(), entrants, 7), "7 folds need as many tasks");
  CHECK_FAILS(cross_validate(staircases(), entrants, 1), "folds is 1, but must be at least 2");
  CHECK_FAILS(cross_validate(staircases(), {}), "needs an entrant");
  CHECK_FAILS(cross_validate(staircases(), std::vector{entrants[0], entrants[0]}), "different names");
  int calls = 0;
  const RunOptions run{.progress = [&](const Progress& /*progress*/) { return ++calls > 1; }};
  Entrant longer = brief_maml("longer");
  longer.settings.iterations = 2000;
  CHECK_THROWS_AS(cross_validate(staircases(), std::vector{longer, entrants[1]}, 3, run), Stopped);
}

}  // namespace
}  // namespace tanml::meta
