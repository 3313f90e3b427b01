// What a column is taken to hold.
#include <fmt/format.h>

#include <cmath>

#include "support/messages.hpp"
#include "visits.hpp"

namespace tanml::meta {
namespace {

/// A table whose one feature, x, has these cells.
Table read_x(const Names& cells, const Columns& columns = {}, const ReadOptions& options = {}) {
  std::string csv = "id;x;y\n";
  for (const std::string& cell : cells) csv += "p;" + cell + ";1\n";
  return read_visits(csv, columns, options);
}

ColumnKind kind_of(const Names& cells) { return read_x(cells).columns().kinds.at("x"); }

/// More different cells than a column of categories could have: 1.001, 1.002 and so on.
Names many_ambiguous_numbers() {
  Names cells;
  for (int i = 1001; i < 3000; ++i) cells.push_back(fmt::format("{}.{:03}", i / 1000, i % 1000));
  return cells;
}

TEST_CASE("a column's kind is that of most of its cells") {
  CHECK(kind_of({"1", "NA", "-", "2,5"}) == ColumnKind::number);
  CHECK(kind_of({"2024-01-31", ""}) == ColumnKind::date);
  CHECK(kind_of({"low", "high", "3"}) == ColumnKind::category);
  CHECK(kind_of({"3A", "3B", "4A", "4B"}) == ColumnKind::category);
}

TEST_CASE("categories are numbered in sorted order and may be a dash") {
  const Table table = read_x({"None", "+", "n/a", "-", "+"});
  CHECK(table.categories("x") == Names{"+", "-", "None"});
  CHECK(written(table) == "id,x,y\np,None,1\np,'+,1\np,,1\np,'-,1\np,'+,1\n");
  CHECK(read_visits("id,x,y\np,1,+\np,2,-\np,3,\n").open_row_count() == 1);
}

TEST_CASE("text among numbers is an error and never a change of kind") {
  CHECK_THROWS_WITH(read_x({"1", "2", "12,5 mg"}),
                    R"(visits.csv:4: "12,5 mg" in column "x" is not a number; )"
                    "if the column holds categories, use --categorical");
  CHECK_FAILS(read_x({"#DIV/0!", "2"}), R"(visits.csv:2: "#DIV/0!" in column "x" is not a number)");
  CHECK_FAILS(read_x({"12 mg", "15 mg", "9 mg"}), R"(visits.csv:2: "12 mg" in column "x" is not a number)");
  CHECK_FAILS(read_x({"2024-01-31", "2024-02-31"}),
              R"(visits.csv:3: "2024-02-31" in column "x" is not a date)");
  CHECK_FAILS(read_visits("id,x,y\np,1,2\np,2,inf\n"), "if the column holds classes, use --classify");

  Names cells = many_ambiguous_numbers();
  cells.emplace_back("ten");
  CHECK_FAILS(read_x(cells), R"(visits.csv:2001: "ten" in column "x" is not a number)");
}

TEST_CASE("a kind that is given wins over the cells") {
  CHECK(read_x({"10", "9", "other"}, {.kinds = {{"X", ColumnKind::category}}}).categories("x") ==
        Names{"10", "9", "other"});
  CHECK_FAILS(read_x({"low"}, {.kinds = {{"x", ColumnKind::number}}}),
              R"("low" in column "x" is not a number)");
  CHECK_FAILS(read_x({"1"}, {.kinds = {{"id", ColumnKind::category}}}), "is no feature or target");
}

TEST_CASE("the order column needs a number or a date in every row") {
  CHECK_FAILS(read_x({"1", "NA"}, {.order = "x"}), R"(visits.csv:3: "NA" in column "x" is missing)");
  CHECK_FAILS(read_x({"Monday"}, {.order = "x"}), "is not a number or a date");
  CHECK(read_x({"1"}, {.order = "x"}).columns().time_origin == TimeOrigin::calendar);
  CHECK(read_x({"2024-01-31"}, {.order = "x"}).columns().time_origin == TimeOrigin::task);
}

TEST_CASE("a later cell decides what the earlier ones mean") {
  CHECK(read_x({"1.234", "0,5"}).task(0).points.x == Tensor({2, 1}, {1234, 0.5}));
  CHECK(read_x({"1.234", "0.5"}).task(0).points.x == Tensor({2, 1}, {1.234, 0.5}));
  CHECK(written(read_x({"01/02/2024", "1/31/2024"})) == "id,x,y\np,2024-01-02,1\np,2024-01-31,1\n");
  CHECK(written(read_visits("id;x;y\np;1.234;0,5\n")) == "id,x,y\np,1234,0.5\n");

  Names cells = many_ambiguous_numbers();
  cells.emplace_back("0,5");
  const Tensor x = read_x(cells).task(0).points.x;
  CHECK(x[0] == 1001);
  CHECK(x[1998] == 2999);
}

TEST_CASE("what no cell decides is an error that names the option") {
  CHECK_THROWS_WITH(read_x({"7", "1.234"}),
                    R"(visits.csv:3: "1.234" in column "x" could have a decimal point or a decimal comma: )"
                    "give --decimal point or --decimal comma");
  CHECK_FAILS(read_visits("id,x,y\np,\"1,234\",1\n"), "could have a decimal point or a decimal comma");
  CHECK_FAILS(read_x({"01/02/2024"}), "could have the day first or the month first: give --date-order");

  CHECK(read_visits("id,x,y\np,1.234,1\n").task(0).points.x.item() == 1.234);
  CHECK(read_x({"1.234"}, {}, {.decimal_mark = DecimalMark::comma}).task(0).points.x.item() == 1234);
  CHECK_CONTAINS(written(read_x({"01/02/2024"}, {}, {.date_order = DateOrder::day_first})), "2024-02-01");
}

TEST_CASE("cells that contradict each other are both named") {
  CHECK_FAILS(
      read_x({"1.5", "2", "2,5"}),
      R"(visits.csv:4: "2,5" in column "x" needs a decimal comma, but "1.5" on line 2 has a decimal point)");
  CHECK_FAILS(read_x({"31/1/24", "1/31/24"}),
              "needs the month first, but \"31/1/24\" on line 2 has the day first");
  CHECK_FAILS(read_x({"1.5"}, {}, {.decimal_mark = DecimalMark::comma}), "was said to have a decimal comma");
}

}  // namespace
}  // namespace tanml::meta
