#include <fmt/format.h>
#include <fmt/ranges.h>

#include "fixtures.hpp"
#include "meta/table/visits.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"

namespace tanml::meta {
namespace {

class StoppableRun {
 protected:
  /// Stops at the nth report of progress.
  RunOptions stopping_at(int report) const {
    return {.progress = [report](const Progress& /*progress*/) mutable { return --report != 0; },
            .checkpoint = {.path = folder / "run", .resume = true}};
  }

  static Table two_targets(int last_value) {
    std::string csv = "id,x,y,z\n";
    for (int row = 0; row < 24; ++row)
      csv += fmt::format("{},{},{},{}\n", row / 4, row % 5, row % 7, row % 3);
    return read_visits(csv + fmt::format("0,1,2,{}\n", last_value), {.targets = {"y", "z"}});
  }

  test::Scratch folder;
  Table table = two_targets(3);
  Settings settings{.iterations = 150, .validation = 0.3};
};

TEST_CASE_FIXTURE(StoppableRun, "a run that is stopped again and again ends with the same model") {
  Model::train(table, settings).save(folder / "straight");
  int stops = 0;
  while (true) {
    try {
      Model::train(table, settings, stopping_at(2)).save(folder / "resumed");
      break;
    } catch (const Stopped&) {
      REQUIRE(++stops < 100);
    }
  }
  CHECK(stops >= 2);
  CHECK(folder.read("resumed") == folder.read("straight"));
}

TEST_CASE_FIXTURE(StoppableRun, "a checkpoint that is of another job or damaged is refused") {
  CHECK_FAILS(Model::train(table, settings, stopping_at(1)), "training was stopped at iteration");
  CHECK_FAILS(Model::train(two_targets(4), settings, stopping_at(0)), "run: it was made from another table");
  CHECK_FAILS(Model::train(table, {.iterations = 151, .validation = 0.3}, stopping_at(0)),
              R"(iterations was "150", but is now "151")");
  CHECK_FAILS(Model::load(folder / "run"), "not a tanml model");

  std::string bytes = folder.read("run");
  bytes.back() ^= 1;
  folder.write("run", bytes);
  CHECK_FAILS(Model::train(table, settings, stopping_at(0)), "the checksum does not match");
}

TEST_CASE_FIXTURE(StoppableRun, "training outlives a checkpoint that cannot be written") {
  Names notes;
  RunOptions run = noting(notes);
  run.checkpoint = {.path = folder / "absent/run", .interval = {}};
  CHECK(Model::train(table, settings, run).parameters() == Model::train(table, settings).parameters());
  CHECK_CONTAINS(fmt::to_string(fmt::join(notes, "\n")), "goes on without a new checkpoint: cannot write");
}

TEST_CASE("a job too large for memory is refused with its size and what would help") {
  const Table table = table_of(parallel_lines("p", 2000));
  const Settings wide{.recipe = Recipe::paper,
                      .algorithm = AlgorithmKind::tanml,
                      .hidden = std::vector<std::size_t>(16, 4096)};
  CHECK_FAILS(Model::train(table, wide), "on 2000 tasks would need about 18.3 TiB of memory");
  CHECK_FAILS(Model::train(table, wide), "narrower --hidden layers");
}

}  // namespace
}  // namespace tanml::meta
