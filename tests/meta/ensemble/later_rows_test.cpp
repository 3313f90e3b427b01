// Updating a model with later rows of the tasks that it knows.
#include <doctest/doctest.h>

#include <numbers>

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
    const std::string steps = fmt::format("from {} to {}", first, end);
    CAPTURE(steps);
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

TEST_CASE("an update knows where each task ended among thousands and with one row") {
  constexpr int tasks = 5000;
  const Rows rows = generate(tasks, 6, 3, fuel);
  Rows early;
  // The first task has one row, the second all, and the others three.
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].step < (i < 6 ? 1 : i < 12 ? 6 : 3)) early.push_back(rows[i]);
  }
  const Model old = Model::train(table(early), {.iterations = 2});
  CHECK(old.updated(table(rows)).summary().value().rows == 6 * tasks);
}

TEST_CASE("an update warns if the model has seen later times than the table has") {
  const Rows rows = generate(10, 12, 2, fuel);
  std::string notes;
  train(rows).updated(table(steps_of(rows, 0, 10)), {},
                      {.note = [&](const std::string& note) { notes += note; }});
  CHECK_CONTAINS(notes, "has seen later times of 10 tasks");
}

TEST_CASE("a seasonal task that has doubled for three rows is forecast near its new level") {
  const auto seasonal = [](Row& row, Random& random) {
    row.y =
        (100 + 10 * row.level) * (1 + 0.2 * std::sin(row.step * std::numbers::pi / 6)) + 2 * random.normal();
  };
  Rows rows = generate(6, 39, 4, seasonal);
  const Model model = train(steps_of(rows, 0, 33));
  for (Row& row : rows) row.y *= row.step >= 33 ? 2 : 1;
  const Forecast ahead(model, rows, 36);
  CHECK(ahead.rmse() < 50);  // The old level is 110 away.
  CHECK(ahead.coverage() > 0.8);
}

TEST_CASE("predicting a training task without its history says to include it") {
  const Rows rows = generate(10, 12, 2, fuel);
  CHECK_CONTAINS(Forecast(train(steps_of(rows, 0, 10)), steps_of(rows, 10, 12), 10).notes,
                 "Include each task's history");
}

}  // namespace
}  // namespace tanml::meta::panel
