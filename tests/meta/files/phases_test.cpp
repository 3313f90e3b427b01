// Every phase reports, and can be stopped with nothing lost.
#include <doctest/doctest.h>

#include <set>
#include <sstream>

#include "meta/models/fixtures.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"
#include "tanml/meta/cross_validation.hpp"
#include "tanml/meta/forecast.hpp"

namespace tanml::meta {
namespace {

PhaseCallback stopping_at(std::string_view name) {
  return [name](const Phase& phase) { return phase.name != name; };
}

std::string counting_tasks(int tasks) {
  std::string rows;
  for (int row = 0; row < 12 * tasks; ++row)
    rows += fmt::format("t{},{},{}\n", row / 12, row % 12, row / 12 + row * 7 % 5);
  return rows;
}

TEST_CASE("reading reports the bytes of a file and stops when it is told to") {
  const test::Scratch folder;
  const std::string text = "id,x,y\n" + counting_tasks(3);
  const std::filesystem::path path = folder.write("in.csv", text);
  Phase last;
  const auto watch = [&](const Phase& phase) {
    last = phase;
    return false;
  };
  CHECK_THROWS_AS(Table::read(path, {"id", {"y"}}, {.phase = watch}), Stopped);
  CHECK(last.name == "reading");
  CHECK(last.done == text.size());
  CHECK(last.total == text.size());
}

TEST_CASE("training that is stopped in any phase resumes to the same model") {
  const test::Scratch folder;
  const Table table = table_of(counting_tasks(10), true);
  const Settings settings{.algorithm = AlgorithmKind::tanml, .landmarks = 2, .batch = 4, .iterations = 2};
  Model::train(table, settings).save(folder / "straight");

  const CheckpointOptions checkpoint{.path = folder / "checkpoint", .resume = true};
  bool trained = false;
  std::size_t iterations_again = 0;
  const auto count = [&](const Progress& /*progress*/) {
    iterations_again += trained ? 1 : 0;
    return true;
  };
  for (const std::string_view name :
       {"preparing", "fitting baselines", "choosing landmarks", "dealing batches", "compiling", "training",
        "calibrating", "profiling tasks", "fitting the history", "blending"}) {
    CAPTURE(name);
    CHECK_THROWS_AS(Model::train(table, settings,
                                 {.progress = count, .checkpoint = checkpoint, .phase = stopping_at(name)}),
                    Stopped);
    trained |= name == "training";
    CHECK(std::filesystem::exists(checkpoint.path) == trained);
  }
  Model::train(table, settings, {.progress = count, .checkpoint = checkpoint}).save(folder / "resumed");
  CHECK(iterations_again == 0);
  CHECK((folder.read("resumed") == folder.read("straight")));
}

TEST_CASE("a stop after the iterations finds them in the checkpoint") {
  const test::Scratch folder;
  const Table table = table_of(counting_tasks(4));
  const Settings settings{.recipe = Recipe::paper, .algorithm = AlgorithmKind::maml, .iterations = 3};
  const CheckpointOptions checkpoint{.path = folder / "checkpoint", .resume = true};
  CHECK_THROWS_AS(
      Model::train(table, settings, {.checkpoint = checkpoint, .phase = stopping_at("calibrating")}),
      Stopped);
  CHECK_NOTHROW(Model::train(table, settings, {.checkpoint = checkpoint, .phase = stopping_at("training")}));
}

TEST_CASE("every use of a model can be stopped in a phase of its own name") {
  const Table table = table_of(counting_tasks(10), true);
  const Settings settings{.iterations = 1};
  const Model model = Model::train(table, settings);
  const auto at = [](std::string_view name) { return RunOptions{.phase = stopping_at(name)}; };
  CHECK_THROWS_AS(table.continued(2, RunOptions().note, stopping_at("continuing")), Stopped);
  const Table ahead = table.continued(2);
  CHECK_THROWS_AS(model.predict(ahead, at("predicting")), Stopped);
  CHECK_THROWS_AS(model.fitted(table, at("predicting")), Stopped);
  CHECK_THROWS_AS(model.evaluate(table, 0, at("evaluating")), Stopped);
  CHECK_THROWS_AS(model.explain(table, 3, at("explaining")), Stopped);
  CHECK_THROWS_AS(model.explain(table, 3, at("finding effects"), {.effects = true}), Stopped);
  CHECK_THROWS_AS(model.updated(table_of(parallel_lines("new", 4), true), {}, at("blending")), Stopped);
  CHECK_THROWS_AS(backtest(table, {.horizon = 2}, settings, at("evaluating")), Stopped);
  CHECK_THROWS_AS(forecast(table, {.horizon = 2}, settings, at("back-testing")), Stopped);
  CHECK_THROWS_AS(cross_validate(table, std::vector<Entrant>{{"one", settings}}, 2, at("evaluating")),
                  Stopped);
  std::ostringstream csv;
  CHECK_THROWS_AS(ahead.write_predictions(csv, model.predict(ahead), stopping_at("writing")), Stopped);
  CHECK(csv.str() == "id,x,y,prediction,lower,upper\n");
}

TEST_CASE("the callback for progress hears only of the iterations") {
  std::set<std::size_t> totals;
  const RunOptions run{
      .progress = [&](const Progress& progress) { return totals.insert(progress.iterations), true; }};
  const Table table = table_of(counting_tasks(10));
  Model::train(table, {.iterations = 7}, run).evaluate(table, 0, run);
  CHECK(totals == std::set<std::size_t>{7});
}

}  // namespace
}  // namespace tanml::meta
