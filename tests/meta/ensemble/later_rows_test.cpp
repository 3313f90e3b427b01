// Updating a model with later rows of the tasks that it knows.
#include <doctest/doctest.h>

#include "panel.hpp"
#include "support/scratch.hpp"

namespace tanml::meta::panel {
namespace {

Rows steps_of(Rows rows, int first, int end) {
  std::erase_if(rows, [=](const Row& row) { return row.step < first || row.step >= end; });
  return rows;
}

TEST_CASE("an update counts each row once whether or not the old ones come with it") {
  const Rows rows = generate(40, 40, 1, fuel);
  const test::Scratch folder;
  train(steps_of(rows, 0, 24)).save(folder / "model");
  const Model old = Model::load(folder / "model");
  CHECK(old.summary().value().rows == 40 * 24);
  CHECK(old.summary().value().algorithm == "none");
  for (const auto& [first, end] : {std::pair{0, 34}, {24, 34}, {24, 25}, {0, 24}}) {
    CAPTURE(first);
    CAPTURE(end);
    const Model model = old.updated(table(steps_of(rows, first, end)));
    CHECK(model.training_task_count() == 40);
    CHECK(model.summary().value().rows == 40 * end);
    CHECK(model.summary().value().covered ==
          std::pair<std::string, std::string>("0", fmt::to_string(end - 1)));
    const Forecast ahead(model, rows, 34);
    CHECK(ahead.rmse() < 1.1 * Forecast(old, rows, 34).rmse());
    CHECK(ahead.coverage() > 0.8);
  }
}

TEST_CASE("predicting a training task without its history says to include it") {
  const Rows rows = generate(10, 12, 2, fuel);
  CHECK_CONTAINS(Forecast(train(steps_of(rows, 0, 10)), steps_of(rows, 10, 12), 10).notes,
                 "Include each task's history");
}

}  // namespace
}  // namespace tanml::meta::panel
