// Each experiment, briefly, from end to end.
#include <nlohmann/json.hpp>

#include "apps/shell.hpp"
#include "support/browser.hpp"
#include "support/pictures.hpp"

namespace tanml::test {
namespace {

using Json = nlohmann::json;

Json cell_of(const Json& results, const std::string& method, std::size_t table = 0) {
  for (const Json& cell : results["tables"][table]["cells"]) {
    if (cell["method"] == method) return cell;
  }
  return {};
}

TEST_CASE_FIXTURE(Shell, "tanml-linear gives each cell its interval and the published figure") {
  const Json results = Json::parse(output("tanml-linear --runs 2 --iterations 5 --json"));
  CHECK(cell_of(results, "TANML, cosine")["published"] == 0.079);
  CHECK(cell_of(results, "TANML, cosine, Ψ = 0, sum, stopped", 1)["scores"].size() == 2);
  const Json oracle = cell_of(results, "oracle");
  CHECK(oracle["mean"].get<double>() == doctest::Approx(0.05).scale(0).epsilon(0.4));
  CHECK(oracle["lower"] < oracle["upper"]);
  // Four points in 16 dimensions leave three quarters of β unknown.
  CHECK(cell_of(results, "a linear fit per task")["mean"].get<double>() ==
        doctest::Approx(0.75).scale(0).epsilon(0.2));
  CHECK(folder.list().empty());
}

TEST_CASE_FIXTURE(Shell, "an experiment goes on from its journal and passes over a torn line") {
  const std::string command = "tanml-linear --tables 1 --runs 1 --iterations 5 --journal runs";
  const std::string table = output(command);
  CHECK_CONTAINS(table, "This is shortened: --full does 30 runs of at most 60000 iterations.");
  folder.write("runs", folder.read("runs").substr(0, folder.read("runs").size() - 9));
  const Outcome again = run(command + " --threads 1");
  CHECK(again.out == table);
  CHECK_CONTAINS(again.err, "19 of the 20 runs are taken from runs.");
  CHECK_CONTAINS(run(command).err, "20 of the 20 runs");

  folder.write("thesis", "My thesis, of which there is no copy.\n");
  CHECK_CONTAINS(error("tanml-linear --journal thesis", 1), "thesis is not a journal");
  CHECK_CONTAINS(error("tanml-linear --tables 7", 2), "\"7\" is not one of 1, choices, gaussian");
}

TEST_CASE_FIXTURE(Shell, "tanml-sine writes a report that a browser shows") {
  CHECK_CONTAINS(output("tanml-sine --tables 2b --runs 1 --iterations 2 --report sine.html"),
                 "2b, 20 %, T = 512");
  const auto page = load_in_browser(folder / "sine.html");
  if (!page) return;
  CHECK(page->complaints.empty());
  CHECK(page->count("table") == 1);
  for (const char* heading : {"Learning curves", "Fits to test tasks", "Task similarity"})
    CHECK_CONTAINS(page->dom, heading);
}

TEST_CASE_FIXTURE(Shell, "the table of Finn et al. is in mean squared errors") {
  const Json results =
      Json::parse(output("tanml-sine --tables finn --runs 1 --iterations 1 --test-tasks 128 --json"));
  CHECK(results["tables"][0]["metric"] == "mse");
  // An untrained network predicts about 0, and E[A² sin²] is 4.25.
  CHECK(cell_of(results, "MAML")["mean"].get<double>() == doctest::Approx(4.25).epsilon(0.3));
}

TEST_CASE_FIXTURE(Shell, "tanml-icu reads an archive or a folder and says what to run without one") {
  for (int patient = 1; patient <= 6; ++patient) {
    std::string record = "Time,Parameter,Value\n";
    for (const char* variable : {"BUN", "Creatinine", "DiasABP", "Urine", "HR"}) {
      for (int hour = 1; hour <= 4; ++hour)
        record += fmt::format("0{}:00,{},{}\n", hour, variable, hour < 3 ? 30 * hour : 90);
    }
    folder.write(fmt::format("set-a/{}.txt", patient), record);
  }
  output("mkdir data && tar -czf data/physionet2012-set-a.tar.gz set-a");
  const std::string command = "tanml-icu --runs 1 --iterations 2 --journal runs --json --data ";
  const Json results = Json::parse(output(command + "data"));
  CHECK(cell_of(results, "last value")["mean"].get<double>() == doctest::Approx(1.0 / 9));
  CHECK(cell_of(results, "own mean")["mean"].get<double>() == doctest::Approx(1.0 / 4));
  CHECK(cell_of(results, "TANML, cosine, μ = 0.01", 1)["mean"] == cell_of(results, "TANML, cosine")["mean"]);
  for (const char* path : {"set-a", "data/physionet2012-set-a.tar.gz"})
    CHECK(Json::parse(output(command + path)) == results);

  CHECK_CONTAINS(error(command + "elsewhere", 1), "Run 'scripts/fetch-data FOLDER'");
  output("truncate --size 100 data/physionet2012-set-a.tar.gz");
  CHECK_CONTAINS(error(command + "data", 1), "Run 'scripts/fetch-data FOLDER'");
}

TEST_CASE_FIXTURE(Shell, "tanml-omniglot runs with either predictor") {
  unsigned character = 0;
  for (const char* part : {"background_small1", "background_small2", "evaluation"}) {
    for (const unsigned end = character + 5; character < end; ++character) {
      for (unsigned copy = 0; copy < 2; ++copy)
        folder.write(fmt::format("images_{}/{}/{}.png", part, character, copy),
                     character_file(character, copy));
    }
  }
  for (const char* flags : {"--data .", "--data images_evaluation --predictor conv --tables fresh"}) {
    const Json results = Json::parse(
        output(fmt::format("tanml-omniglot --runs 1 --iterations 1 --test-tasks 2 --json {}", flags)));
    CHECK(cell_of(results, "nearest neighbour")["mean"] == 100);
    CHECK(cell_of(results, "chance")["mean"].get<double>() == doctest::Approx(20));
    CHECK(cell_of(results, "MAML")["diverged"] == 0);
    if (results["tables"][0]["name"] != "4") continue;
    const Json probes = cell_of(results, "nearest neighbour")["probes"];
    CHECK(probes["training tasks"]["mean"] == 100);
    CHECK(probes["with the support's labels shuffled"]["mean"] < 40);
  }
}

}  // namespace
}  // namespace tanml::test
