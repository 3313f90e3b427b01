// Table::continued: the times to come, and their features.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/messages.hpp"
#include "visits.hpp"

namespace tanml::meta {
namespace {

struct Continued {
  /// The rows to come, without the header, and without the empty target and prediction.
  std::string rows;
  std::string notes;

  Continued(const std::string& csv, std::size_t horizon) {
    const Table table = read_visits(csv, {.order = "t"}).continued(horizon, [&](const std::string& note) {
      notes += note + '\n';
    });
    std::ostringstream out;
    const TargetPrediction zeros{"y", {}, {autodiff::Tensor::full({table.open_row_count(), 1}, 0)}};
    table.write_predictions(out, std::span(&zeros, 1));
    std::istringstream lines(out.str().substr(out.str().find('\n') + 1));
    for (std::string line; std::getline(lines, line);)
      rows += (rows.empty() ? "" : " ") + line.substr(0, line.size() - 3);
  }
};

TEST_CASE("a task goes on at its own step and in its own spelling") {
  const std::vector<std::pair<Names, Names>> cases{
      {{"1", "2", "3"}, {"4", "5"}},
      {{"0.1", "0.2"}, {"0.3", "0.4"}},
      {{"1990", "1995", "2005", "2010"}, {"2015", "2020"}},
      {{"2024-02-26", "2024-02-27", "2024-02-28"}, {"2024-02-29", "2024-03-01"}},
      {{"2024-12-31 22:00", "2024-12-31 23:00"}, {"2025-01-01 00:00", "2025-01-01 01:00"}},
      {{"2024-01-04", "2024-01-05", "2024-01-08", "2024-01-09", "2024-01-10", "2024-01-11"},
       {"2024-01-12", "2024-01-15"}},
      {{"15.01.2024", "22.01.2024", "29.01.2024"}, {"05.02.2024", "12.02.2024"}},
      {{"2023-11-30", "2023-12-31", "2024-01-31"}, {"2024-02-29", "2024-03-31"}},
      {{"2023-06-30", "2023-09-30", "2023-12-31"}, {"2024-03-31", "2024-06-30"}},
      {{"2024-10", "2024-11", "2024-12"}, {"2025-01", "2025-02"}},
      {{"2023-11-01", "2023-11-15", "2023-12-01", "2023-12-15"}, {"2024-01-01", "2024-01-15"}},
      {{"2023-12-15", "2023-12-31", "2024-01-15", "2024-01-31"}, {"2024-02-15", "2024-02-29"}},
      {{"202251", "202252", "202301", "202302", "202350", "202351"}, {"202352", "202401"}},
      {{"202101", "202102", "202103", "202104", "202105", "202106", "202111", "202112", "202113", "202201",
        "202212"},
       {"202213", "202301"}},
      {{"2022.667", "2022.75", "2022.833", "2022.917"}, {"2023", "2023.083", "2023.167"}},
      {{"2022.11", "2022.12", "2023.01", "2023.02", "2023.11"}, {"2023.12", "2024.01"}},
      {{"2020-H2", "2021-H1", "2021-H2"}, {"2022-H1", "2022-H2"}},
      {{"2015Q2", "2015Q3", "2015Q4"}, {"2016Q1", "2016Q2"}},
      {{"2015-W50", "2015-W51", "2015-W52"}, {"2015-W53", "2016-W01"}},
      {{"Oct-15", "Nov-15", "Dec-15"}, {"Jan-16", "Feb-16"}},
      {{"2015 Oct", "2015 Nov", "2015 Dec"}, {"2016 Jan", "2016 Feb"}},
      {{"201510", "201511", "201512"}, {"201601", "201602"}},
      {{"20150129", "20150130", "20150131"}, {"20150201", "20150202"}}};
  for (const auto& [known, next] : cases) {
    const Continued continued(fmt::format("id,t,y\na,{},1\n", fmt::join(known, ",1\na,")), next.size());
    CHECK(continued.rows == fmt::format("a,{}", fmt::join(next, " a,")));
  }
}

TEST_CASE("tasks of different steps and ends each keep theirs") {
  const Continued continued("id,t,y\na,1,5\na,2,5\na,3,5\na,4,5\na,5,5\nb,10,5\nb,20,5\nb,30,5\nc,7,5\n", 2);
  CHECK(continued.rows == "a,6 a,7 b,40 b,50 c,8 c,9");
  CHECK_CONTAINS(continued.notes, "2 tasks by steps of 1; 1 task by steps of 10");
  CHECK_CONTAINS(continued.notes, "each goes on from its own end");
}

TEST_CASE("a mistyped last year is not where a task goes on") {
  std::string csv = "id,t,y\na,2500,1\n";
  for (int year = 2001; year < 2005; ++year) csv += fmt::format("a,{0},1\nb,{0},1\nc,{0},1\n", year);
  CHECK(Continued(csv, 1).rows == "a,2005 b,2005 c,2005");
}

TEST_CASE("irregular times go on by their median gap") {
  const Continued continued("id,t,y\na,0,1\na,2,1\na,4,1\na,9,1\na,15,1\na,22,1\n", 1);
  CHECK(continued.rows == "a,27");
  CHECK_CONTAINS(continued.notes, "the median gap");
}

TEST_CASE("features to come are kept or continued or left blank and planned ones win") {
  std::string csv = "id,t,size,age,shift,price,y\n";
  for (int t = 0; t < 40; ++t) csv += fmt::format("a,{},big,{},{},{},1\n", t, 50 + t, t % 3, t * t * t % 101);
  const Continued continued(csv + "a,41,,,,9,\n", 2);
  CHECK(continued.rows.starts_with("a,40,big,90,1, a,41,"));
  CHECK(continued.rows.ends_with(",9"));
  CHECK_CONTAINS(continued.notes, "Assumed that \"size\" keeps each task's value.");
  CHECK_CONTAINS(continued.notes, "Assumed that \"age\" goes on in a straight line.");
  CHECK_CONTAINS(continued.notes, "Assumed that \"shift\" repeats every 3.");
}

TEST_CASE("a horizon that is impossible is refused") {
  CHECK_FAILS(Continued("id,t,y\na,1,1\na,2,1\n", 0), "horizon");
  CHECK_FAILS(Continued("id,t,y\na,1,1\na,2,1\n", 10'001), "10000");
  CHECK_FAILS(Continued("id,t,y\na,2020-01-01,1\na,2021-01-01,1\n", 9000),
              "go past what column \"t\" can hold");
  CHECK_FAILS(Continued("id,t,y\na,1,1\nb,2,1\n", 1), "the step is not known");
  CHECK_FAILS(read_visits("id,t,y\na,1,1\na,2,1\n").continued(1), "order");
}

}  // namespace
}  // namespace tanml::meta
