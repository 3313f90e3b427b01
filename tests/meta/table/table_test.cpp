#include "tanml/meta/table.hpp"

#include <cmath>
#include <sstream>

#include "support/messages.hpp"
#include "support/property.hpp"
#include "visits.hpp"

namespace tanml::meta {
namespace {

TEST_CASE("rows are grouped by task wherever they stand") {
  const Table table = read_visits("y,id,dose,age\n1,b,10,70\n2,a,20,30\n3,b,40,71\n");
  REQUIRE(table.task_count() == 2);
  CHECK(table.row_count() == 3);
  CHECK(table.columns().features == Names{"dose", "age"});
  CHECK(table.task(0).name == "b");
  CHECK(table.task(0).points.x == Tensor({2, 2}, {10, 70, 40, 71}));
  CHECK(table.task(0).points.y == Tensor({2, 1}, {1, 3}));
  CHECK(table.task(1).name == "a");
  CHECK_FAILS(table.task(2), "no task 2");
}

TEST_CASE("task names are text even when they look like numbers") {
  CHECK(read_visits("id,x,y\n7,1,1\n007,1,1\n7.0,1,1\n").task_count() == 3);
}

TEST_CASE("named features keep their order and the order column joins them") {
  const Table table =
      read_visits("id,day,note,a,b,y\np,5,not a number,1,2,3\n", {.features = {"b", "a"}, .order = "day"});
  CHECK(table.columns().features == Names{"b", "a", "day"});
  CHECK(table.task(0).points.x == Tensor({1, 3}, {2, 1, 5}));
}

TEST_CASE("spaces around a cell and empty rows are passed over") {
  CHECK(written(read_visits("\n id , x ,y\n\np , 1, 2 \n,,\n p,3,4\n")) == "id,x,y\np,1,2\np,3,4\n");
}

TEST_CASE("without a task column all rows are one task") {
  std::istringstream csv("x,y\n1,2\n3,4\n");
  const Table table = Table::read(csv, "in.csv", {.targets = {"y"}});
  CHECK(table.task_count() == 1);
  CHECK(written(table) == "x,y\n1,2\n3,4\n");
}

TEST_CASE("a bad row is reported with its line") {
  CHECK_FAILS(read_visits("id,x,y\n,1,2\n"), R"(visits.csv:2: the task column "id" is empty)");
  CHECK_FAILS(read_visits("id,x,y\np,1,5,2\n"), "visits.csv:2: the row has 4 fields, but the header has 3");
  CHECK_FAILS(read_visits("id,x,y\np,1\n"), "visits.csv:2: the row has 2 fields");
}

TEST_CASE("rows split at a decimal comma do not pass for rows with R's numbers") {
  CHECK_FAILS(read_visits("id,x,y\n7,1,5,2\n"), "visits.csv:2: the row has 4 fields");
  CHECK_FAILS(read_visits("id,x,y\n7,1,5,2\n7,2,5,3\n"), "visits.csv:3: the row has 4 fields");
  CHECK_FAILS(read_visits("id,x,y\n7,1,5,2\n8,2,3\n"), "visits.csv:2: the row has 4 fields");
}

TEST_CASE("only a last row that belongs to no task is a total") {
  CHECK(read_visits("id,x,y\np,1,2\nTotal,1,2\n").row_count() == 1);
  CHECK(read_visits("id,x,y\np,1,2\nTotal,1,2\nTotal,2,3\n").row_count() == 3);
  CHECK(read_visits("id,x,y\np,1,2\nTotal,1,\n").row_count() == 2);
  CHECK(read_visits("x,id,y\nnet,p,2\ntotal,p,2\n").row_count() == 2);
}

TEST_CASE("a header that does not fit the columns is explained") {
  CHECK_FAILS(read_visits("Visits\nid;x;z\n"),
              R"(visits.csv:2: there is no column "y"; the header has "id", "x", "z")");
  CHECK_FAILS(read_visits("id x y\n"), "with no commas, semicolons or tabs");
  CHECK_FAILS(read_visits("id,x,x,y\n"), "2 columns are called \"x\"");
  CHECK_FAILS(read_visits("ID,Id,x,y\n"), "2 columns are called \"id\"");
  CHECK_FAILS(read_visits("id,y\n"), "there is no feature column");
  CHECK_FAILS(read_visits("id,x,y\n", {.features = {"x", "Y"}}), "column \"y\" is used twice");
  CHECK_FAILS(read_visits("id,x,y\n"), "no rows below the header");
  CHECK_FAILS(read_visits(""), "the file is empty");
}

TEST_CASE("columns that differ only in letter case can be told apart by it") {
  CHECK(written(read_visits("id,Y,y\np,1,2\n")) == "id,Y,y\np,1,2\n");
}

TEST_CASE("a table past a limit is refused with the limit") {
  CHECK_FAILS(read_visits("id,x,y" + std::string(4094, ',')), "4097 columns, but the limit is 4096");
  CHECK_FAILS(read_visits("id,x,y\n" + std::string(1025, 'p') + ",1,2\n"), "limit of 1024 bytes");
  CHECK_FAILS(read_visits("id,x,y\np,1,-2e100\n"), "visits.csv:2: \"-2e100\" in column \"y\" is not within");
  std::string notes = "id,note,y\n";
  for (int row = 0; row <= 250'000; ++row) notes += "p,note " + std::to_string(row) + ",1\n";
  CHECK_FAILS(read_visits(notes, {.features = {"note"}}),
              R"(visits.csv:250002: "note 250000" in column "note" is past the limit of 250000)");
}

std::string with_predictions(const Table& table, const std::vector<TargetPrediction>& predictions) {
  std::ostringstream csv;
  table.write_predictions(csv, predictions);
  return csv.str();
}

TEST_CASE("predictions follow the open rows with all their columns as they were typed") {
  const Table table =
      read_visits("id,x,y,note\nb,1.50,,\"a, b\"\na,2,5,skip\n=a,-03,NA,@x\n", {.features = {"x"}});
  CHECK(table.open_row_count() == 2);
  CHECK(with_predictions(table, {{.target = "y", .values = {.mean = Tensor({2, 1}, {0.25, -7})}}}) ==
        "id,x,y,note,prediction\nb,1.50,,\"a, b\",0.25\n'=a,-03,NA,'@x,-7\n");

  CHECK(with_predictions(table, {{"y", {"no", "yes"}, {.mean = Tensor({2, 1}, {0.25, -7})}}}) ==
        "id,x,y,note,prediction,score\nb,1.50,,\"a, b\",yes,0.25\n'=a,-03,NA,'@x,no,-7\n");

  CHECK_FAILS(with_predictions(table, {{.target = "y", .values = {.mean = Tensor({1, 1}, {0})}}}),
              "predictions of shape (1, 1) cannot fill 2 open rows");
  CHECK_FAILS(with_predictions(read_visits("id,prediction,y\np,1,2\n"), {{.target = "y"}}),
              "\"prediction\" already");
}

TEST_CASE("several targets and classes have columns under their names") {
  const Table table = read_visits("id,x,y,z\np,1,2,\np,2,,=a\n", {.targets = {"y", "z"}});
  const double nan = std::nan("");
  const TargetPrediction y{.target = "y", .values = {.mean = Tensor({2, 1}, {nan, 3})}};
  const TargetPrediction z{
      .target = "z", .classes = {"+", "=a"}, .values = {.mean = Tensor({2, 2}, {0.25, 0.75, nan, nan})}};
  CHECK(with_predictions(table, {y, z}) ==
        "id,x,y,z,prediction_y,prediction_z,probability_z_+,probability_z_=a\n"
        "p,1,2,,,'=a,0.25,0.75\n"
        "p,2,,'=a,3,,,\n");
}

TEST_CASE("a selection of tasks keeps its open rows and all the categories") {
  const Table table =
      read_visits("id,x,y\na,u,1\nb,v,\nc,w,NA\nc,w,3\n").select(std::vector<std::size_t>{2, 0});
  CHECK(written(table) == "id,x,y\nc,w,\nc,w,3\na,u,1\n");
  CHECK(table.categories("x") == Names{"u", "v", "w"});
  CHECK_CONTAINS(with_predictions(table, {{.target = "y", .values = {.mean = Tensor({1, 1}, {5})}}}),
                 "\nc,w,NA,5");
}

TEST_CASE("a table made from points is checked like one that is read") {
  const auto make = [](Tensor x, Tensor y) {
    const std::vector<NamedPoints> tasks{{"=p", {std::move(x), std::move(y)}}};
    return Table({.task = "id", .targets = {"y"}, .features = {"x"}}, tasks);
  };
  CHECK(written(make(Tensor({2, 1}, {1, 2}), Tensor({2}, {0.5, std::nan("")}))) ==
        "id,x,y\n'=p,1,0.5\n'=p,2,\n");
  CHECK_FAILS(make(Tensor({1, 2}, {1, 2}), Tensor({1}, {3})), "task \"=p\": x is (1, 2) and y is (1)");
  CHECK_FAILS(make(Tensor({1, 1}, {HUGE_VAL}), Tensor({1}, {3})), "inf in column \"x\"");
}

TEST_CASE("written numbers read back bit for bit") {
  test::check_property([](std::uint64_t seed) {
    Random random(seed);
    const double scale = std::pow(10, random.uniform(-90, 90));
    const std::vector<NamedPoints> tasks{
        {"p", {random.normal_tensor({3, 2}, scale), random.normal_tensor({3, 1})}}};
    const Table table({.task = "id", .targets = {"y"}, .features = {"a", "b"}}, tasks);
    const Points points = read_visits(written(table)).task(0).points;
    RC_ASSERT(points.x == tasks[0].points.x && points.y == tasks[0].points.y);
  });
}

TEST_CASE("names match whatever their letter case and spacing") {
  CHECK(same_name("Größe ID", "GRÖßE_id"));
  CHECK_FALSE(same_name("dose", "doses"));
}

}  // namespace
}  // namespace tanml::meta
