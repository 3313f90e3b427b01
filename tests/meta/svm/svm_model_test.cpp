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
