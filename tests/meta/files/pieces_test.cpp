// Files are predicted and evaluated a piece at a time, and on several ranks.
#include <doctest/doctest.h>

#include <fstream>
#include <sstream>

#include "meta/files/in_threads.hpp"
#include "meta/models/fixtures.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"
#include "table/table_data.hpp"

namespace tanml::meta {
namespace {

class LongFile {
 protected:
  static constexpr std::size_t task_rows = 40;
  /// Two pieces and a bit.
  static constexpr std::size_t tasks = 2 * detail::piece_rows / task_rows + 50;

  /// On the lines y = level + x, with the last target of each task left open.
  LongFile() {
    for (std::size_t row = 0; row < tasks * task_rows; ++row) {
      const auto x = static_cast<int>(row % task_rows);
      const std::string y = x + 1 == task_rows ? "" : std::to_string(row / task_rows % 7 + x);
      lines.push_back(fmt::format("t{},{},{}\n", row / task_rows, x, y));
    }
  }

  std::filesystem::path file(const std::vector<std::string>& rows) const {
    return folder.write("in.csv", "id,x,y\n" + end_to_end(rows));
  }

  /// What it prints, and then its notes.
  std::string streamed(const std::filesystem::path& path, RunOptions run = {}) const {
    std::ostringstream csv;
    std::string notes;
    run.note = [&](const std::string& note) { notes += note + '\n'; };
    model.predict_file(path, csv, run);
    return csv.str() + notes;
  }

  std::string in_memory(const std::filesystem::path& path) const {
    std::ostringstream csv;
    std::string notes;
    const auto note = [&](const std::string& text) { notes += text + '\n'; };
    const Table table = Table::read(path, model.columns(), {.note = note});
    table.write_predictions(csv, model.predict(table, {.note = note}));
    return csv.str() + notes;
  }

  test::Scratch folder;
  std::vector<std::string> lines;
  Model model = Model::train(table_of(parallel_lines("t", 4)),
                             {.recipe = Recipe::paper, .algorithm = AlgorithmKind::maml, .iterations = 1});
};

TEST_CASE_FIXTURE(LongFile, "each open row of a long file gets what its task alone would") {
  std::ostringstream alone;
  const Table last = table_of(end_to_end({lines.end() - 2 * task_rows, lines.end()}));
  last.write_predictions(alone, model.predict(last));
  std::ostringstream csv;
  CHECK(model.predict_file(file(lines), csv) == tasks);
  CHECK(csv.str().ends_with(alone.str().substr(alone.str().find('\n'))));
  CHECK(std::ranges::count(csv.str(), '\n') == 1 + tasks);
}

TEST_CASE_FIXTURE(LongFile, "a file whose tasks are together is written before it has all been predicted") {
  std::ostringstream csv;
  const auto until_written = [&](const Phase& /*phase*/) { return std::ranges::count(csv.str(), '\n') < 2; };
  CHECK_THROWS_AS(model.predict_file(file(lines), csv, {.phase = until_written}), Stopped);
  CHECK(std::ranges::count(csv.str(), '\n') == 1 + (detail::piece_rows + task_rows - 1) / task_rows);
  CHECK(csv.str().ends_with('\n'));
}

TEST_CASE_FIXTURE(LongFile, "a file gives the rows and the notes of its table on one rank and on several") {
  SUBCASE("when a task comes back in the last row") { lines.emplace_back("t0,3,9\n"); }
  SUBCASE("when all tasks are interleaved") { lines = interleaved(lines, task_rows); }
  SUBCASE("when only the last row shows the decimal mark") {
    lines[0] = "t0,\"1,250\",0\n";
    lines.emplace_back("last,\"0,5\",\n");
  }
  SUBCASE("when it ends with a total and has tasks with nothing known") {
    lines.insert(lines.begin() + 3 * task_rows, "unknown,,\n");
    lines.insert(lines.end(), {"another,1,\n", "Total,5,5\n"});
  }
  const std::filesystem::path path = file(lines);
  const std::string expected = in_memory(path);
  CHECK((streamed(path) == expected));
  std::vector<std::string> outputs(2);
  on_ranks(2, [&](const RunOptions& run) { outputs[run.ranks.rank] = streamed(path, run); });
  CHECK((outputs[0] == expected));
  CHECK(outputs[1].starts_with("Read "));
}

TEST_CASE_FIXTURE(LongFile, "a bad cell at the end of a long file is refused before anything is written") {
  lines.emplace_back("last,1 mg,\n");
  std::ostringstream csv;
  CHECK_FAILS(model.predict_file(file(lines), csv),
              fmt::format("in.csv:{}: \"1 mg\"", lines.size() + 1).c_str());
  CHECK(csv.str().empty());
}

TEST_CASE_FIXTURE(LongFile, "a file that grows while it is predicted is refused") {
  const std::filesystem::path path = file(lines);
  const auto append = [&](const Phase& phase) {
    if (phase.name == "predicting") std::ofstream(path, std::ios::app) << "t0,1,1\n";
    return true;
  };
  CHECK_FAILS(streamed(path, {.phase = append}), "in.csv: the file changed while it was read");
}

TEST_CASE_FIXTURE(LongFile, "ranks give the scores of one and count every piece's rows") {
  const std::filesystem::path path = file(lines);
  const Evaluation one = model.evaluate_file(path, 3, {}, {.known = {2}, .per_task = false})[0];
  CHECK(one.tasks.empty());
  CHECK(one.task_count == tasks);
  CHECK(one.seen_count == 4);
  CHECK(one.overall.support_rows == 19 * tasks);
  CHECK(one.by_known[0].scores.query_rows == 37 * tasks);

  std::vector<Evaluation> shared(2);
  on_ranks(2, [&](const RunOptions& run) {
    shared[run.ranks.rank] = model.evaluate_file(path, 3, run, {.known = {2}})[0];
  });
  CHECK(shared[1].overall.model.rmse == one.overall.model.rmse);
  CHECK(shared[1].by_known[0].scores.model.mae == one.by_known[0].scores.model.mae);
  REQUIRE(shared[0].tasks.size() == tasks);
  CHECK(shared[0].tasks.back().name == fmt::format("t{}", tasks - 1));
  double squares = 0;
  for (const TaskScores& task : shared[0].tasks)
    squares += task.scores.model.rmse * task.scores.model.rmse / tasks;
  CHECK(squares == doctest::Approx(one.overall.model.rmse * one.overall.model.rmse).epsilon(1e-9));
}

TEST_CASE_FIXTURE(LongFile, "when one rank is stopped all are") {
  const std::filesystem::path path = file(lines);
  const std::vector<std::string> errors = on_ranks(3, [&](RunOptions run) {
    if (run.ranks.rank == 1) run.phase = [](const Phase& phase) { return phase.name != "predicting"; };
    streamed(path, run);
  });
  CHECK(errors == std::vector<std::string>(3, "stopped"));
}

TEST_CASE("the warnings on a table of several pieces are its first five and a count of the rest") {
  const Model model = Model::train(table_of(parallel_lines("t", 8)), {.iterations = 1});
  std::string rows;
  // Every 5,000th row is far outside.
  for (std::size_t row = 0; row < 40'000; ++row)
    rows += fmt::format("n{},{},1\n", row / 4, row % 5000 == 0 ? 9 : 0);
  std::vector<std::string> notes;
  model.predict(table_of(rows), noting(notes));
  REQUIRE(notes.size() == 6);
  CHECK_CONTAINS(notes[4], "in.csv:20002: 9 in column \"x\" is far outside");
  CHECK(notes[5] == "Warning: in.csv has 3 more like these.");
}

}  // namespace
}  // namespace tanml::meta
