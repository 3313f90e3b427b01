#include "data/inputs/encoding.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "meta/table/visits.hpp"
#include "support/messages.hpp"

namespace tanml::meta::detail {
namespace {

using Inputs = std::vector<std::vector<double>>;

Encoding fit_quietly(const Table& table) {
  return Encoding::fit(table.data(), [](const std::string&) {});
}

/// Row by row, whether or not an input is kept once for each task.
Inputs columns_of(const detail::TaskData& data) {
  Inputs columns;
  for (const detail::TaskData::Input& input : data.inputs) {
    std::vector<double>& column = columns.emplace_back();
    for (std::size_t task = 0; task < data.task_count(); ++task) {
      for (std::size_t row = data.offsets[task]; row < data.offsets[task + 1]; ++row)
        column.push_back(input.at(task, row));
    }
  }
  return columns;
}

Inputs inputs_of(const Table& table) { return columns_of(fit_quietly(table).apply(table.data(), 0)); }

TEST_CASE("a task's rows come together, and an input that is constant in each task is kept once for each") {
  const Table table = read_visits("id,age,dose,y\np,30,1,5\nq,40,2,6\np,30,3,7\nq,40,4,\n");
  const detail::TaskData data = fit_quietly(table).apply(table.data(), 0);
  CHECK(data.names == std::vector<std::string>{"p", "q"});
  CHECK(data.inputs[0].values == std::vector<double>{30, 40});
  CHECK(data.inputs[1].values == std::vector<double>{1, 3, 2, 4});
  const Task second = data.select(std::vector{data.all_tasks()[1]}).task(0, 1);
  CHECK(second.support.x == Tensor({1, 2}, {40, 2}));
  CHECK(second.support.y.item() == 6);
  CHECK(second.query.x == Tensor({1, 2}, {40, 4}));
}

TEST_CASE("categories are one-hot and a missing value is the mean beside a flag") {
  CHECK(inputs_of(read_visits("id,ward,dose,y\np,b,1,0\np,a,,0\np,b,4,0\n")) ==
        Inputs{{1, 2.5, 4}, {0, 1, 0}, {0, 1, 0}, {1, 0, 1}});
}

TEST_CASE("what training never saw is replaced by the average with a note") {
  const Encoding encoding = fit_quietly(read_visits("id,ward,dose,y\np,b,1,0\np,c,2,0\np,c,3,0\np,c,6,0\n"));
  const Table table = read_visits("id,ward,dose,y\nq,a,,0\nq,c,5,\n", encoding.columns);
  CHECK(columns_of(encoding.apply(table.data(), 0)) == Inputs{{3, 5}, {0.25, 0}, {0.75, 1}});

  Names notes;
  encoding.note_novelties(table.data(), [&](const std::string& note) { notes.push_back(note); });
  REQUIRE(notes.size() == 2);
  CHECK_CONTAINS(notes[0], R"(Column "ward" has "a", which training did not)");
  CHECK_CONTAINS(notes[1], R"(Column "dose" has missing values)");
}

TEST_CASE("classes keep the numbers that they had in training") {
  const Encoding encoding = fit_quietly(read_visits("id,x,y\np,1,ill\np,2,well\n"));
  const auto apply = [&](const std::string& rows) {
    return encoding.apply(read_visits("id,x,y\n" + rows, encoding.columns).data(), 0);
  };
  CHECK(apply("q,1,well\n").targets(Rows{0}) == Tensor({1, 2}, {0, 1}));
  CHECK_FAILS(apply("q,1,Well\n"), R"(column "y" has "Well", but the model's classes are "ill", "well")");
}

TEST_CASE("a column that nothing can be learned from is refused") {
  CHECK_FAILS(fit_quietly(read_visits("id,x,y\np,,1\n")), R"(column "x" has no values)");
  CHECK_FAILS(fit_quietly(read_visits("id,x,y\np,1,ill\n")), R"(column "y" has only the one class "ill")");
  CHECK_FAILS(fit_quietly(read_visits("id,x,y\np,1,2024-01-31\n")), "cannot be a target");
}

TEST_CASE("dates are days from a task's first target or by the calendar") {
  const std::string csv = "id,t,y\np,1970-01-05,1\np,1970-01-01,\np,1970-01-03,1\nq,1970-02-01 12:00,\n";
  CHECK(inputs_of(read_visits(csv, {.order = "t"})).front() == std::vector<double>{2, -2, 0, 0});
  CHECK(inputs_of(read_visits(csv, {.order = "t", .time_origin = TimeOrigin::calendar})).front() ==
        std::vector<double>{4, 0, 2, 31.5});
}

Table evenly_dated(int rows, double hours) {
  std::string csv = "id,t,y\n";
  for (int row = 0; row < rows; ++row) csv += fmt::format("p,{},1\n", date_text(3600 * hours * row));
  return read_visits(csv, {.order = "t"});
}

TEST_CASE("a cycle is an input if the tasks span it and their rows are close enough to show it") {
  CHECK(fit_quietly(evenly_dated(48, 1)).harmonics == Harmonics{2, 0, 0});
  CHECK(fit_quietly(evenly_dated(5, 24)).harmonics == Harmonics{0, 0, 0});
  CHECK(fit_quietly(evenly_dated(28, 24)).harmonics == Harmonics{0, 3, 0});
  CHECK(fit_quietly(evenly_dated(60, 7 * 24)).harmonics == Harmonics{0, 0, 2});
  CHECK(fit_quietly(evenly_dated(4, 91 * 24)).harmonics == Harmonics{0, 0, 2});
  CHECK(fit_quietly(evenly_dated(9, 365 * 24)).harmonics == Harmonics{0, 0, 0});

  const Inputs inputs = inputs_of(evenly_dated(28, 24));
  REQUIRE(inputs.size() == 7);
  CHECK(inputs[3][9] == doctest::Approx(std::sin(2 * 2 * std::numbers::pi * 9 / 7)));
  CHECK(inputs[6][3] == inputs[6][24]);
}

}  // namespace
}  // namespace tanml::meta::detail
