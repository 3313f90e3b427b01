// Tables as analysts have them: keys of several columns, wide sheets, and texts that are the same or missing.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "support/messages.hpp"
#include "visits.hpp"

namespace tanml::meta {
namespace {

std::string reading_notes(const std::string& csv, const Columns& columns = {}) {
  std::string notes;
  read_visits(csv, columns, {.note = [&](const std::string& note) { notes += note + '\n'; }});
  return notes;
}

TEST_CASE("a task may be a combination of columns unless one has the whole name") {
  const Table table =
      read_visits("shop,item,x,y\na,\"b,c\",1,1\n\"a,b\",c,1,1\na,\"b,c\",2,1\n", {.task = "shop,item"});
  CHECK(table.task_count() == 2);
  CHECK(table.columns().features == Names{"x"});
  CHECK(read_visits("shop,item,\"shop,item\",y\n1,1,a,1\n1,2,a,1\n", {.task = "shop,item"}).task_count() ==
        1);
  CHECK_FAILS(read_visits("shop,item,x,y\na,,1,1\n", {.task = "shop,item"}),
              "visits.csv:2: the task column \"item\" is empty");
}

TEST_CASE("a wide table reads as its long form") {
  const Table wide =
      read_visits("id,size,Jan-15,Feb-15,Mar-15,Total\na,7,1,2,3,6\nb,8,,5,,5\nTotal,,1,7,3,11\n",
                  {.order = "t"}, {.wide = true});
  const Table tall =
      read_visits("id,size,t,y\na,7,2015-01,1\na,7,2015-02,2\na,7,2015-03,3\nb,8,2015-02,5\nb,8,2015-03,\n",
                  {.order = "t"});
  CHECK(written(wide) == written(tall));
  CHECK(read_visits("id,total area,1,2,Total 2024,Average,region\na,7,1,2,3,1.5,x\n", {.order = "t"},
                    {.wide = true})
            .columns()
            .features == Names{"total area", "region", "t"});
  CHECK_FAILS(read_visits("id,Jan-15,Fbe-15,Mar-15\na,1,2,3\n", {.order = "t"}, {.wide = true}),
              "\"Fbe-15\" lies among the periods");
  CHECK_FAILS(read_visits("id,x\na,1\n", {.order = "t"}, {.wide = true}), "dates or numbers");
}

TEST_CASE("the texts that mean missing can be replaced") {
  const std::string csv = "id,region,x,y\na,NA,-999,1\na,EU,2,1\na,,3,1\n";
  CHECK(read_visits(csv).categories("region") == Names{"EU"});
  const Table table = read_visits(csv, {}, {.missing = Names{"-999"}});
  CHECK(table.categories("region") == Names{"EU", "NA"});
  CHECK(written(table) == "id,region,x,y\na,NA,,1\na,EU,2,1\na,,3,1\n");
}

TEST_CASE("one text spelt in two ways is one task and one class") {
  const Table table = read_visits("id,x,y\nZo\u00EB,1,1\nZoe\u0308,2,1.0\nZo\u00EB,3,0\n",
                                  {.kinds = {{"y", ColumnKind::category}}});
  CHECK(table.task_count() == 1);
  CHECK(table.categories("y") == Names{"0", "1"});
  CHECK(read_visits("id,x,y\na,1,250\na,2,250.0\na,3,250.1\n", {.kinds = {{"y", ColumnKind::category}}})
            .categories("y")
            .size() == 3);
}

TEST_CASE("dates that could be read in two ways are read as in training") {
  const Columns columns = read_visits("id,t,y\na,31/01/2024,1\n", {.order = "t"}).columns();
  CHECK_CONTAINS(written(read_visits("id,t,y\na,01/02/2024,1\n", columns)), "2024-02-01");
  CHECK_CONTAINS(reading_notes("id,t,y\na,01/02/2024,1\n", columns),
                 "are read as in training: day before month");
  CHECK_CONTAINS(written(read_visits("id,t,y\na,01/13/2024,1\n", columns)), "2024-01-13");
}

TEST_CASE("a repeated task and time is counted and placed") {
  CHECK_CONTAINS(reading_notes("id,t,y\na,1,1\na,2,1\na,1,5\na,2,5\n", {.order = "t"}),
                 "visits.csv:4: the task and the time are those of line 2, and 2 rows in all");
}

TEST_CASE("a column with another text in each row is left out unless it is asked for") {
  std::string csv = "id,receipt,x,y\n";
  for (int row = 0; row < 800; ++row) csv += fmt::format("{},r{},{},1\n", row / 8, row, row % 8);
  CHECK(read_visits(csv).columns().features == Names{"x"});
  CHECK_CONTAINS(reading_notes(csv), "another text in each row: \"receipt\"");
  CHECK(read_visits(csv, {.features = {"receipt"}}).categories("receipt").size() == 800);
}

TEST_CASE("a workbook and a Parquet file are named with what to do") {
  CHECK_FAILS(read_visits(std::string("PK\x03\x04\x14\x00\x06\x00", 8) + "[Content_Types].xml"), "workbook");
  CHECK_FAILS(read_visits(std::string("PAR1\x15\x04\x15\x00", 8)), "Parquet");
}

}  // namespace
}  // namespace tanml::meta
