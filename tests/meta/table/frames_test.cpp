#include <sstream>

#include "support/messages.hpp"
#include "tanml/meta/frame.hpp"
#include "visits.hpp"

namespace tanml::meta {
namespace {

constexpr double gap = std::numeric_limits<double>::quiet_NaN();
constexpr double new_year = 1'704'067'200;  // 2024 in UTC.

DataFrame ward_frame() {
  return {.columns = {{"bed", ColumnKind::number, {7, 7, gap, 8, 8}},
                      {"when",
                       ColumnKind::date,
                       {new_year, new_year + 3600, gap, new_year, new_year + 60},
                       {},
                       {0, 3600, 0, 0, 0}},
                      {"ward", ColumnKind::category, {1, 0, gap, gap, 1}, {" b", "a"}},
                      {.name = "scans", .unreadable = "list"},
                      {"dose", ColumnKind::number, {0.5, gap, gap, 1.234, gap}}}};
}

const Columns ward_columns{.task = "bed", .targets = {"dose"}, .features = {"ward"}, .order = "when"};

TEST_CASE("a frame gives the table of a file with the same cells") {
  std::istringstream file(
      "bed,when,ward,dose\n7,2024-01-01,a,0.5\n7,2024-01-01T02:00+01:00,b,\n,,,\n8,2024-01-01,,1.234\n8,2024-"
      "01-01 00:01,a,\n");
  const std::string expected = written(Table::read(file, "file", ward_columns));
  DataFrame frame = ward_frame();
  CHECK(written(read_frame(frame, ward_columns)) == expected);
  // With codes for missing every cell is spelt, and the decimal mark is still for text alone.
  CHECK(written(read_frame(frame, ward_columns,
                           {.decimal_mark = DecimalMark::comma, .missing = {{"-999"}}})) == expected);
  for (FrameColumn& column : frame.columns) {
    if (!column.values.empty()) column.values.erase(column.values.begin() + 2);
    if (!column.zones.empty()) column.zones.erase(column.zones.begin() + 2);
  }
  CHECK(written(read_frame(frame, ward_columns)) == expected);
}

TEST_CASE("predictions name the frame's rows and can be written as CSV too") {
  const Table table = read_frame(ward_frame(), ward_columns);
  const std::vector<TargetPrediction> predictions{{.target = "dose", .values = {Tensor({2, 1}, {3, 4})}}};
  const PredictedFrame frame = predicted_frame(table, predictions);
  CHECK(frame.sources == std::vector<std::size_t>{1, 4});
  CHECK(frame.task_columns == std::vector<std::string>{"bed"});
  CHECK(frame.cells.at(0).zones == std::vector{3600, 0});
  CHECK(frame.added.at(0).name == "prediction");
  CHECK(frame.added.at(0).values == std::vector{3.0, 4.0});
  CHECK(predicted_frame(table, predictions, PredictedRows::known).added.at(1).values ==
        std::vector{0.5 - 3, 1.234 - 4});
  std::ostringstream csv;
  table.write_predictions(csv, predictions);
  CHECK(csv.str() ==
        "bed,when,ward,scans,dose,prediction\n7,2024-01-01T02:00:00+01:00,b,,,3\n8,2024-01-01T00:01:00,a,,,"
        "4\n");
}

TEST_CASE("a frame that is at odds with itself is refused") {
  const auto read_after = [](const std::function<void(std::vector<FrameColumn>&)>& change) {
    DataFrame frame = ward_frame();
    change(frame.columns);
    read_frame(frame, ward_columns);
  };
  CHECK_FAILS(read_after([](auto& columns) { columns[0].values.pop_back(); }),
              "frame: column \"bed\" does not have 5 rows");
  CHECK_FAILS(read_after([](auto& columns) { columns[1].zones.pop_back(); }),
              "column \"when\" does not have 5 rows");
  CHECK_FAILS(read_after([](auto& columns) { columns[2].values[0] = 2; }),
              "names a text that it does not have");
  CHECK_FAILS(read_after([](auto& columns) { columns[2].texts[0] = "\xff"; }), "not UTF-8");
  CHECK_FAILS(read_after([](auto& columns) { columns[1].values[0] = 1e300; }),
              "frame:1: the date in column \"when\"");
  CHECK_FAILS(read_after([](auto& columns) { std::swap(columns[2].name, columns[3].name); }),
              "column \"ward\" is of type list");
}

}  // namespace
}  // namespace tanml::meta
