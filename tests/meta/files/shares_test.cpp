// Ranks that each hold a share of a training table.
#include <doctest/doctest.h>

#include <chrono>

#include "data/statistics.hpp"
#include "meta/files/in_threads.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"
#include "table/pieces/surveyed_file.hpp"

namespace tanml::meta {
namespace {

class SharedFile {
 protected:
  static constexpr std::size_t task_rows = 12;

  /// With all that is fitted to a whole table: dates, many categories, blanks, weights and mistyped values.
  /// Only the last tasks have a zone, or a ward that changes.
  SharedFile() {
    Random random(0);
    for (std::size_t row = 0; row < 24 * task_rows; ++row) {
      const std::size_t task = row / task_rows;
      const bool known = task % 9 != 4 || row % task_rows == 0;
      lines.push_back(
          fmt::format("t{},2024-03-{:02}T12:00{},{},k{},{},{},{}\n", task, 1 + 2 * (row % task_rows),
                      task > 20 ? "+01:00" : "Z", (task > 21 ? row : task) % 2 == 0 ? "A" : "B", row % 110,
                      row == 250 ? "" : fmt::to_string(row == 30 ? 1e6 : random.normal()),
                      1 + random.below(3), known ? fmt::to_string(row == 200 ? 1e9 : random.normal()) : ""));
    }
  }

  std::filesystem::path file() const {
    return folder.write("in.csv", "id,day,ward,item,x,w,y\n" + end_to_end(lines));
  }

  test::Scratch folder;
  std::vector<std::string> lines;
  Columns columns{.task = "id", .targets = {"y"}, .order = "day", .weight = "w"};
  Settings settings{
      .batch = 8, .iterations = 2, .validation = 0.1, .precision = autodiff::Precision::float64};
};

TEST_CASE_FIXTURE(SharedFile, "each rank holds its share of the tasks and no more") {
  SUBCASE("when they are together") {}
  SUBCASE("when they are interleaved") { lines = interleaved(lines, task_rows); }
  const std::filesystem::path path = file();
  std::vector<std::string> held(4);
  on_ranks(4, [&](const RunOptions& run) {
    const Table share = detail::read_share(path, columns, {}, detail::Peers(run.ranks));
    held[run.ranks.rank] = fmt::format("{} from {}", share.row_count(), share.task(0).name);
  });
  CHECK(held == std::vector<std::string>{"72 from t0", "72 from t6", "72 from t12", "72 from t18"});
}

TEST_CASE_FIXTURE(SharedFile, "ranks with shares of a file give the model and the notes of the whole table") {
  SUBCASE("when tasks are together") {}
  SUBCASE("when they are interleaved") { lines = interleaved(lines, task_rows); }
  const std::filesystem::path path = file();
  std::vector<std::string> expected;
  const auto note = [&](const std::string& text) { expected.push_back(text); };
  Model::train(Table::read(path, columns, {.note = note}), settings, {.note = note}).save(folder / "whole");
  std::vector<std::string> notes;
  const std::vector<std::string> errors = on_ranks(3, [&](RunOptions run) {
    if (run.ranks.rank == 2) run.note = [&](const std::string& text) { notes.push_back(text); };
    const Model model = Model::train_file(path, columns, settings, run);
    if (run.ranks.rank == 2) model.save(folder / "shared");
  });
  CHECK(errors == std::vector<std::string>(3));
  CHECK(notes == expected);
  CHECK((folder.read("shared") == folder.read("whole")));
}

TEST_CASE_FIXTURE(SharedFile, "a bad row in one rank's share is every rank's error") {
  lines.emplace_back("last,2024-03-01T12:00Z,A,k1,0,-1,0\n");
  const std::filesystem::path path = file();
  for (const std::string& error :
       on_ranks(2, [&](const RunOptions& run) { Model::train_file(path, columns, settings, run); }))
    CHECK_CONTAINS(error, "in.csv:290: the weight in column \"w\" is -1");
}

TEST_CASE("a quantile of several ranks' values is that of all of them") {
  const std::vector<detail::Numbers> values{{3, -1e-300, 7e200}, {}, {-2.5, 3, 0}};
  std::vector<detail::Numbers> found(3);
  on_ranks(3, [&](const RunOptions& run) {
    for (const double share : {0.0, 0.2, 0.4, 0.7, 1.0})
      found[run.ranks.rank].push_back(
          detail::quantile_of(values[run.ranks.rank], share, detail::Peers(run.ranks)));
  });
  CHECK(found == std::vector<detail::Numbers>(3, {-2.5, -1e-300, 0, 3, 7e200}));
}

}  // namespace
}  // namespace tanml::meta
