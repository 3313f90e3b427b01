#include <fmt/format.h>

#include <cmath>
#include <sstream>

#include "support/messages.hpp"
#include "support/scratch.hpp"
#include "tanml/meta/svm.hpp"

namespace tanml::meta {
namespace {

Table assays(const std::string& csv, const std::vector<std::string>& targets = {"y"}) {
  std::istringstream input(csv);
  return Table::read(input, "assays.csv", {.targets = targets});
}

constexpr SvmSettings stiff_line{.kernel = kernels::MKernel::Family::linear, .c = 1e6};

TEST_CASE("a machine predicts, scores and weighs in the table's units, and the same once it is loaded") {
  // y = 100 + 3x, and x spans 20, so a unit of the scaled input is worth 30.
  const Table table = assays("x,y\n0,100\n10,130\n20,160\n30,\n");
  const test::Scratch folder;
  const SvmModel trained = SvmModel::train(table, stiff_line);
  trained.save(folder / "model");
  for (const SvmModel& model : {trained, SvmModel::load(folder / "model")}) {
    CHECK(model.predict(table).values.mean.item() == doctest::Approx(190).epsilon(1e-4));
    CHECK(model.weights().at(0).term == "x");
    CHECK(model.weights().at(0).value == doctest::Approx(30).epsilon(1e-4));
    CHECK(model.choice().options.c == 1e6);
    CHECK(model.choice().points == 0);
    const SvmEvaluation evaluation = model.evaluate(table);
    CHECK(evaluation.rows == 3);
    CHECK(evaluation.model.rmse < 1e-3);
    CHECK(evaluation.training_mean.rmse == doctest::Approx(std::sqrt(600)));
    CHECK(evaluation.training_mean.mae == doctest::Approx(20));
  }
}

TEST_CASE("a machine's predictions are in the table's order, however its tasks are interleaved") {
  std::istringstream csv("id,x,y\na,0,0\nb,1,2\nb,5,\na,2,4\na,7,\nb,9,\n");
  const Table table = Table::read(csv, "assays.csv", {.task = "id", .targets = {"y"}});
  const Tensor mean = SvmModel::train(table, stiff_line).predict(table).values.mean;
  for (std::size_t row = 0; row < 3; ++row)
    CHECK(mean[row] == doctest::Approx(10 + 4 * static_cast<double>(row)).epsilon(1e-3));
}

TEST_CASE("a machine for two classes gives a score that is positive for the one that sorts last") {
  const Table table = assays("x,y\n0,low\n1,low\n2,low\n8,high\n9,\n");
  const SvmModel model = SvmModel::train(table, {.kernel = kernels::MKernel::Family::linear, .c = 100});
  CHECK(model.choice().options.risk == kernels::Risk::hinge);
  CHECK(model.predict(table).classes == std::vector<std::string>{"high", "low"});
  // The margin runs from 1 at x = 2 to −1 at x = 8.
  CHECK(model.predict(table).values.mean.item() == doctest::Approx(-4.0 / 3).epsilon(1e-3));
  CHECK(model.evaluate(table).model.accuracy == 1);
  CHECK(model.evaluate(table).training_mean.accuracy == 0.75);
}

RunOptions noting_in(std::string& notes) {
  return {.note = [&notes](const std::string& note) { notes += note + '\n'; }};
}

/// 40 rows of y = a² + b, of which one lacks b, after the rows that are given.
std::string bowl(const std::string& first_rows = "") {
  Random random(0);
  std::string csv = "a,b,y\n" + first_rows + "0.5,,1.75\n";
  for (std::size_t row = 1; row < 40; ++row) {
    const double a = random.uniform(-1, 1);
    const double b = random.uniform(1, 2);
    csv += fmt::format("{},{},{}\n", a, b, a * a + b);
  }
  return csv;
}

TEST_CASE("a cell 1000 times too large is named and leaves the machine that the other rows give") {
  const Table asked = assays("a,b,y\n0.3,1.2,\n-0.4,,\n");
  std::string notes;
  const Tensor clean = SvmModel::train(assays(bowl()), {}, noting_in(notes)).predict(asked).values.mean;
  CHECK(notes.empty());
  CHECK(clean[0] == doctest::Approx(1.29).epsilon(0.01));
  for (const auto& [row, cell] : {std::pair("-100,1.5,1.51\n", "-100 in column \"a\""),
                                  {"0.1,1500,1.51\n", "1500 in column \"b\""},
                                  {"0.1,1.5,1510\n", "1510 in column \"y\""}}) {
    notes.clear();
    const SvmModel model = SvmModel::train(assays(bowl(row)), {}, noting_in(notes));
    CHECK_CONTAINS(notes, fmt::format("assays.csv:2: {} is far outside the others", cell).c_str());
    CHECK_CONTAINS(notes, "the row is left out");
    for (std::size_t i = 0; i < 2; ++i)
      CHECK(model.predict(asked).values.mean[i] == doctest::Approx(clean[i]).epsilon(0.01));
  }
}

TEST_CASE("a machine for classes holds against a feature 1000 times too large") {
  std::string csv = "x,y\n7000,low\n";
  for (int x = 0; x < 20; ++x) csv += fmt::format("{},{}\n", x, x < 10 ? "low" : "high");
  const SvmModel model = SvmModel::train(assays(csv), {.kernel = kernels::MKernel::Family::linear, .c = 100});
  CHECK(model.evaluate(assays("x,y\n6,low\n13,high\n")).model.accuracy == 1);
}

TEST_CASE("a table of five rows holds against a target 1000 times too large") {
  const Table table = assays("x,y\n1,1\n2,2\n3,3000\n4,4\n5,5\n6,\n");
  CHECK(SvmModel::train(table, stiff_line).predict(table).values.mean.item() ==
        doctest::Approx(6).epsilon(1e-3));
}

TEST_CASE("a machine learns from every row of a long tail") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    const Tensor logs = random.normal_tensor({100, 2}, 2);
    std::string csv = "x,y\n";
    for (std::size_t row = 0; row < 100; ++row)
      csv += fmt::format("{},{}\n", std::exp(logs(row, 0)), std::exp(logs(row, 1)));
    CHECK(SvmModel::train(assays(csv), stiff_line).machine().alpha.size() == 100);
  }
}

TEST_CASE("a far feature whose target is far too is named and kept") {
  std::string notes;
  const SvmModel model = SvmModel::train(assays(bowl("0,900,900\n")), stiff_line, noting_in(notes));
  CHECK(model.machine().alpha.size() == 41);
  CHECK_CONTAINS(notes, "assays.csv:2: 900 in column \"b\"");
  CHECK_CONTAINS(notes, "may be real and is kept");
}

/// `count` rows of x from 0 to below 1, each with the same further cells.
std::string level_rows(int count, const std::string& cells) {
  std::string csv;
  for (int row = 0; row < count; ++row) csv += fmt::format("{},{}\n", 1.0 * row / count, cells);
  return csv;
}

/// How many rows a machine learns from. `notes` becomes what it said.
std::size_t rows_learned(const std::string& csv, std::string& notes) {
  notes.clear();
  const SvmSettings line{.kernel = kernels::MKernel::Family::linear, .c = 10};
  return SvmModel::train(assays(csv), line, noting_in(notes)).machine().alpha.size();
}

TEST_CASE("far rows that share a minority class are kept and no class is left with fewer than two rows") {
  const std::string usual = "x,y\n" + level_rows(40, "ok");
  std::string notes;
  CHECK(rows_learned(usual + "50,fault\n51,fault\n52,fault\n", notes) == 43);
  CHECK(rows_learned(usual + "1e3,fault\n1e6,fault\n0.3,fault\n0.6,fault\n", notes) == 44);
  CHECK(rows_learned(usual + "500,fault\n", notes) == 41);
  CHECK(rows_learned(usual + "500,fault\n0.9,fault\n", notes) == 42);
  CHECK(rows_learned(usual + "51000,fault\n50,fault\n52,fault\n", notes) == 42);
  CHECK_CONTAINS(notes, "assays.csv:42: 51000 in column \"x\"");
}

TEST_CASE("two slips in different columns of a large minority class are both left out") {
  std::string csv = "a,b,y\n";
  for (int row = 0; row < 100; ++row)
    csv += fmt::format("{},{},{}\n", row, row * 37 % 100, row < 60 ? "ok" : "fault");
  std::string notes;
  CHECK(rows_learned(csv + "80000,50,fault\n70,60000,fault\n", notes) == 100);
}

TEST_CASE("far values with company are named and kept however far they lie") {
  std::string notes;
  for (const std::size_t count : {2, 3, 5}) {
    std::string csv = "a,b,y\n";
    for (int row = 0; row < 100; ++row) csv += fmt::format("{},{},{}\n", row % 2, row % 3, row / 100.0);
    for (std::size_t i = 0; i < count; ++i) csv += fmt::format("0.5,1.5,{}\n", 50'000 + 1000 * i);
    CHECK(rows_learned(csv, notes) == 100 + count);
    CHECK_CONTAINS(notes, "may be real and is kept");
    CHECK(rows_learned(csv + "0.5,1.5,5e7\n", notes) == 100 + count);
  }
}

TEST_CASE("a value ten times the largest other is named and kept") {
  std::string csv = "dose,y\n";
  for (int dose = 1; dose <= 10; ++dose) csv += fmt::format("{},{}\n", dose, dose % 3);
  std::string notes;
  CHECK(rows_learned(csv + "100,1\n", notes) == 11);
  CHECK_CONTAINS(notes, "assays.csv:12: 100 in column \"dose\"");
  CHECK(rows_learned(csv + "1000,1\n", notes) == 10);
}

TEST_CASE("a cell 1000 times too large in a column that is all but constant is named and left out") {
  std::string notes;
  CHECK(rows_learned("x,y\n0.5,5000\n" + level_rows(40, "5"), notes) == 40);
  CHECK_CONTAINS(notes, "assays.csv:2: 5000 in column \"y\"");
  CHECK(rows_learned("x,b,y\n0.5,5000,1\n0.5,6,2\n" + level_rows(40, "5,1"), notes) == 41);
  CHECK_CONTAINS(notes, "assays.csv:2: 5000 in column \"b\"");
  // Neither a small step nor a flag that is set once is a slip.
  CHECK(rows_learned("x,b,flag,y\n0.5,6,1,1\n" + level_rows(40, "5,0,1"), notes) == 41);
  CHECK(notes.empty());
}

TEST_CASE("a constant date is not far from itself") {
  for (int second = 10; second < 30; ++second) {
    const std::string date = fmt::format("2020-03-07 10:17:{}", second);
    const Table table = assays("x,d,y\n" + level_rows(4, date + ",1") + level_rows(1, date + ","));
    std::string notes;
    SvmModel::train(table, stiff_line).predict(table, noting_in(notes));
    CHECK(notes.empty());
  }
}

TEST_CASE("a saved machine names a far cell in the rows that it predicts or scores") {
  const test::Scratch folder;
  SvmModel::train(assays("x,y\n0,100\n10,130\n20,160\n"), stiff_line).save(folder / "model");
  const SvmModel model = SvmModel::load(folder / "model");
  const Table table = assays("x,y\n30,\n5000,\n5,115\n5,115000\n");
  std::string notes;
  CHECK(model.predict(table, noting_in(notes)).values.mean[1] == doctest::Approx(15'100).epsilon(1e-4));
  CHECK(notes ==
        "Warning: assays.csv:3: 5000 in column \"x\" is far outside the values of training, 0 to 20, so its "
        "prediction is a guess.\n");
  notes.clear();
  CHECK(model.evaluate(table, noting_in(notes)).rows == 2);
  CHECK(notes.starts_with("Warning: assays.csv:5: 115000 in column \"y\" is far outside"));
}

TEST_CASE("the choice of a machine can be stopped") {
  const RunOptions run{.progress = [](const Progress& /*progress*/) { return false; }};
  CHECK_THROWS_AS(SvmModel::train(assays("x,y\n0,1\n1,2\n2,4\n"), {}, run), Stopped);
}

TEST_CASE("a machine refuses tables and settings that do not suit it") {
  const Table numbers = assays("x,y\n0,1\n1,2\n");
  CHECK_FAILS(SvmModel::train(numbers, {.degree = 2}), "--degree does not apply to the squared-exponential");
  CHECK_FAILS(SvmModel::train(numbers, {.risk = kernels::Risk::hinge}), "the hinge risk needs classes");
  CHECK_FAILS(SvmModel::train(assays("x,y\n0,a\n1,b\n2,c\n")), "tells only two apart");
  CHECK_FAILS(SvmModel::train(assays("x,y,z\n0,1,2\n", {"y", "z"})), "one target, not 2");
  const SvmModel model = SvmModel::train(numbers, stiff_line);
  CHECK_FAILS(model.evaluate(assays("x,y\n0,\n")), "no row has a target");
  CHECK_FAILS(model.predict(assays("w,y\n0,\n")), "was not made with the model's columns");
}

}  // namespace
}  // namespace tanml::meta
