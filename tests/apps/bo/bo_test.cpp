#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "apps/shell.hpp"
#include "support/browser.hpp"

namespace tanml::test {
namespace {

const std::string suggest = "tanml-bo suggest --history runs.csv --target loss --bound x=0:10 ";

/// The one number below the header "x".
double suggested_x(const std::string& output) {
  REQUIRE(output.starts_with("x\n"));
  return std::stod(output.substr(2));
}

std::string parabola(const std::string& header, double factor, int step) {
  std::string table = header + '\n';
  for (int x = 0; x <= 10; x += step) table += fmt::format("{},{}\n", x, factor * (x - 3) * (x - 3));
  return table;
}

TEST_CASE_FIXTURE(Shell, "suggestions, appended to the history, close in on the minimum") {
  std::string history = "x,loss\n";
  double least = HUGE_VAL;
  for (int run = 0; run < 8; ++run) {
    folder.write("runs.csv", history);
    const double x = suggested_x(output(suggest));
    least = std::min(least, std::abs(x - 3));
    history += fmt::format("{},{}\n", x, (x - 3) * (x - 3));
  }
  CHECK(least < 0.1);
}

TEST_CASE_FIXTURE(Shell, "--maximize turns the search around, with either acquisition function") {
  folder.write("runs.csv", parabola("x,loss", -1, 2));
  CHECK(suggested_x(output(suggest + "--maximize")) == doctest::Approx(3).epsilon(0.05));
  CHECK(suggested_x(output(suggest + "--maximize --acquisition ucb")) == doctest::Approx(3).epsilon(0.05));
}

TEST_CASE_FIXTURE(Shell, "auxiliary data of the flipped function points to the minimum after three runs") {
  folder.write("runs.csv", "x,loss\n0,9\n7,16\n10,49\n");
  folder.write("old.csv", parabola("x,gain", -5, 1) + "4,\n");
  const Outcome outcome = run(suggest + "--auxiliary old.csv --auxiliary-target gain");
  CHECK(suggested_x(outcome.out) == doctest::Approx(3).epsilon(0.1));
  CHECK_CONTAINS(outcome.err, "predicts 100 % of its variance");
}

TEST_CASE_FIXTURE(Shell, "flat or empty auxiliary data is reported, and the plain search goes on") {
  folder.write("runs.csv", parabola("x,loss", 1, 5));
  for (const std::string& table : {parabola("x,loss", 0, 1), std::string("x,loss\n")}) {
    folder.write("old.csv", table);
    const Outcome outcome = run(suggest + "--auxiliary old.csv");
    CHECK_CONTAINS(outcome.err, "The auxiliary data is flat");
    CHECK(outcome.out == output(suggest));
  }
}

TEST_CASE_FIXTURE(Shell, "a history that is missing, empty or only a header gives the same first point") {
  const Outcome missing = run(suggest);
  CHECK_CONTAINS(missing.err, "runs.csv does not exist");
  CHECK(std::abs(suggested_x(missing.out) - 5) <= 5);
  for (const char* history : {"", "x,loss\n", "loss;x\r\n;\r\n"}) {
    folder.write("runs.csv", history);
    CHECK(output(suggest) == missing.out);
  }
}

TEST_CASE_FIXTURE(Shell, "failed runs, repeats and constant targets each get a new point and a note") {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"x,loss\n5,\n5,NA\n", "Keeping away from 2 runs without a value"},
      {"x,loss\n5,1\n5,1\n5,1\n", "only spreads the runs out"},
      {"x,loss\n5,1\n5,2\n20,3\n", "1 run outside the bounds"}};
  for (const auto& [history, remark] : cases) {
    folder.write("runs.csv", history);
    const Outcome outcome = run(suggest);
    CHECK_CONTAINS(outcome.err, remark);
    CHECK(std::abs(suggested_x(outcome.out) - 5) > 1);
  }
}

TEST_CASE_FIXTURE(Shell, "a suggestion keeps the digits that a narrow range needs, and a name stays text") {
  const std::string out =
      output("tanml-bo suggest --history none --target y --bound '=a=1000000.1:1000000.2'");
  REQUIRE(out.starts_with("'=a\n"));
  CHECK(std::abs(std::stod(out.substr(4)) - 1000000.15) < 0.0499999);
}

TEST_CASE_FIXTURE(Shell, "a batch has different runs of each kind of setting, in the order of the flags") {
  const std::string command =
      "tanml-bo suggest --history runs.csv --target loss --choice 'mode=fast, =safe' "
      "--bound leaves=int:2:9,rate=log:1e-6:1 ";
  std::istringstream lines(output(command + "--count 8"));
  std::string history = "mode,leaves,rate,loss\n";
  std::string line;
  REQUIRE((std::getline(lines, line) && line == "mode,leaves,rate"));
  std::set<double> rates;
  while (std::getline(lines, line)) {
    CHECK((line.starts_with("fast,") || line.starts_with("'=safe,")));
    const std::size_t last = line.rfind(',');
    CHECK(last - line.find(',') == 2);
    rates.insert(std::stod(line.substr(last + 1)));
    history += line + ",pending\n";
  }
  REQUIRE(rates.size() == 8);
  CHECK(*rates.begin() < 1e-4);
  CHECK(*rates.rbegin() > 1e-2);
  folder.write("runs.csv", history);
  CHECK_CONTAINS(run(command).err, "Allowing for 8 runs under way.");
}

TEST_CASE_FIXTURE(Shell, "a run under way is told from one that failed, also with decimal commas") {
  folder.write("runs.csv", "x;loss\n0;9\n1,5;2,25\n5;4\n9;36\n3; Pending\n");
  const Outcome pending = run(suggest);
  CHECK_CONTAINS(pending.err, "1 run under way");
  CHECK(pending.err.find("Keeping away") == std::string::npos);
  CHECK(std::abs(suggested_x(pending.out) - 3) > 0.01);
}

TEST_CASE_FIXTURE(Shell, "options are known as a spreadsheet saves them, and others are left out by line") {
  folder.write("runs.csv", "on;size;loss\nTRUE;0,5;1\nFALSE;0,5;2\nTRUE;2;3\nFALSE;7;0\n");
  const std::string command =
      "tanml-bo suggest --history runs.csv --target loss --choice on=true,false --choice size=0.50,2.0";
  const Outcome outcome = run(command);
  CHECK(outcome.out == "on,size\nfalse,2.0\n");
  CHECK_CONTAINS(outcome.err, "runs.csv:5: \"7\" is not an option of \"size\"");
  CHECK_CONTAINS(run(command + " --count 2").err, "Repeating the run at runs.csv:");
  CHECK_CONTAINS(error(command + " --count 5", 1), "only 4 different runs");
}

TEST_CASE_FIXTURE(Shell, "an option with its thousands marked is read, or left out if it could be two") {
  folder.write("runs.csv", "n,loss\n\"1,000\",1\n10,2\n");
  const std::string command = "tanml-bo suggest --history runs.csv --target loss --choice n=";
  CHECK(output(command + "10,100,1000") == "n\n100\n");
  CHECK_CONTAINS(run(command + "1,10,1000").err, "runs.csv:2: \"1,000\" is not an option");
}

TEST_CASE_FIXTURE(Shell, "runs under way between whole numbers leave every whole number free") {
  folder.write("runs.csv", "n,loss\n1.5,pending\n2.5,pending\n");
  const std::string batch =
      output("tanml-bo suggest --history runs.csv --target loss --bound n=int:1:3 --count 3");
  for (const char* line : {"\n1\n", "\n2\n", "\n3\n"}) CHECK_CONTAINS(batch, line);
}

TEST_CASE_FIXTURE(Shell, "an option is known in capitals and with its accent stored apart") {
  folder.write("runs.csv", "solvent,loss\nÄTHER,1\nO\u0308l,2\n");
  const Outcome outcome =
      run("tanml-bo suggest --history runs.csv --target loss --choice solvent=äther,Öl,Wasser");
  CHECK(outcome.out == "solvent\nWasser\n");
  CHECK(outcome.err.find("Leaving out") == std::string::npos);
}

TEST_CASE_FIXTURE(Shell, "a result far beyond the rest is named even where it is believed") {
  folder.write("runs.csv", "x,loss\n0,42\n2,55\n4,735\n6,77\n8,61\n");
  CHECK_CONTAINS(run(suggest + "--maximize").err, "taken as real: 735 (runs.csv:4).");
  folder.write("runs.csv", parabola("x,loss", 1, 1));
  CHECK(run(suggest).err.find("taken as real") == std::string::npos);
}

TEST_CASE_FIXTURE(Shell, "notes name an earlier experiment's slip, its failures and its other units") {
  folder.write("old.csv", parabola("x,loss", 1, 1) + "4.5,900\n5.5,\n");
  const std::string notes = run(suggest + "--maximize --auxiliary old.csv").err;
  CHECK_CONTAINS(notes, "900 (old.csv:13)");
  CHECK_CONTAINS(notes, "1 earlier run without a value");
  folder.write("old.csv", "x,loss\n273,1\n275,2\n277,3\n279,4\n");
  CHECK_CONTAINS(run(suggest + "--auxiliary old.csv").err, "No run of \"old.csv\" lies within the bounds");
}

TEST_CASE_FIXTURE(Shell, "a note says that --kappa has no effect on expected improvement") {
  CHECK_CONTAINS(run(suggest + "--kappa 5").err, "--acquisition ucb");
  CHECK(run(suggest + "--kappa 5 --acquisition ucb").err.find("--kappa") == std::string::npos);
}

TEST_CASE_FIXTURE(Shell, "the report lists the runs that failed, were left out or are under way") {
  folder.write("runs.csv", parabola("x,loss", 1, 2) + "1,\n9,-9999\n5,pending\n");
  output(suggest + "--report bo.html");
  const std::string page = folder.read("bo.html");
  const std::string list = page.substr(page.find("Runs without a result"));
  for (const char* text : {"runs.csv:8", "failed", "runs.csv:9", "-9999", "runs.csv:10", "under way"})
    CHECK_CONTAINS(list, text);
  CHECK(list.find("runs.csv:7") == std::string::npos);
}

TEST_CASE_FIXTURE(Shell, "a result of -9999 does not move the suggestion, and a note names its line") {
  folder.write("runs.csv", parabola("x,loss", 1, 2) + "9,-9999\n");
  const Outcome outcome = run(suggest);
  CHECK(suggested_x(outcome.out) == doctest::Approx(3).epsilon(0.05));
  CHECK_CONTAINS(outcome.err, "runs.csv:8: -9999 is out of all proportion");
}

TEST_CASE_FIXTURE(
    Shell, "earlier experiments count alike as files or by a column, and the report shows which helped") {
  std::string joined = "lab,x,loss\n";
  for (const int best : {3, 6, 9}) {
    std::string own = "x,loss\n";
    for (int x = 0; x <= 10; ++x) {
      own += fmt::format("{},{}\n", x, (x - best) * (x - best));
      joined += fmt::format("<b>{},{},{}\n", best, x, (x - best) * (x - best));
    }
    folder.write(fmt::format("old{}.csv", best), own);
  }
  folder.write("all.csv", joined);
  folder.write("runs.csv", parabola("x,loss", 2, 5) + "8,50\n");
  const Outcome files = run(suggest + "--auxiliary old3.csv --auxiliary old6.csv old9.csv --threads 1");
  CHECK(suggested_x(files.out) == doctest::Approx(3).epsilon(0.1));
  CHECK_CONTAINS(files.err, "led by \"old3.csv\"");
  CHECK(output(suggest + "--auxiliary all.csv --auxiliary-task lab --threads 2 --report bo.html") ==
        files.out);
  CHECK_CONTAINS(folder.read("bo.html"), "&lt;b&gt;3");
  CHECK_CONTAINS(folder.read("bo.html"), "runs.csv:3");
  CHECK_CONTAINS(error(suggest + "--report runs.csv", 2), "runs.csv");
  const auto page = load_in_browser(folder / "bo.html");
  if (!page) return;
  CHECK(page->complaints == "");
  CHECK(page->count("figure") == 2);
  CHECK(page->count("table") == 4);
}

TEST_CASE_FIXTURE(Shell, "too many earlier experiments, or runs of one, are refused") {
  std::string table = "lab,x,loss\n";
  for (int row = 0; row < 501; ++row) table += fmt::format("{},{},{}\n", row % 201, row % 10, row);
  folder.write("all.csv", table);
  CHECK_CONTAINS(error(suggest + "--auxiliary all.csv", 1), "501 rows, but the limit is 500");
  CHECK_CONTAINS(error(suggest + "--auxiliary all.csv --auxiliary-task lab", 1),
                 "201 earlier experiments, but the limit is 200");
}

TEST_CASE_FIXTURE(Shell, "bad bounds and bad histories are refused by name") {
  CHECK_CONTAINS(error(suggest + "--bound y=9:-1", 2), "\"y=9:-1\" is reversed: write -1:9");
  CHECK_CONTAINS(error(suggest + "--bound y=1:1", 2), "leaves nothing to choose");
  CHECK_CONTAINS(error(suggest + "--bound y", 2), "NAME=LO:HI");
  CHECK_CONTAINS(error(suggest + "--bound y=0:inf", 2), "needs a number on each side");
  CHECK_CONTAINS(error(suggest + "--bound X=0:1", 2), "has a bound already");
  CHECK_CONTAINS(error(suggest + "--bound y=int:1:2.5", 2), "needs whole numbers");
  CHECK_CONTAINS(error(suggest + "--bound y=log:0:1", 2), "needs numbers above 0");
  CHECK_CONTAINS(error(suggest + "--choice y=a,b,a", 2), "has \"a\" twice");
  CHECK_CONTAINS(error(suggest + "--choice y=1,sqrt,1.0", 2), "has the number 1 twice");
  CHECK_CONTAINS(error(suggest + "--auxiliary ''", 2), "the value is empty");
  CHECK_CONTAINS(error(suggest + "--choice y=a,,b", 2), "has an empty option");
  CHECK_CONTAINS(error("tanml-bo suggest --history runs.csv --target loss", 2),
                 "--bound or --choice is required");
  CHECK_CONTAINS(error(suggest + "--covariance tuned", 2), "needs --auxiliary");
  folder.write("runs.csv", "x,loss\n1,2\n,3\n");
  CHECK_CONTAINS(error(suggest, 1), "runs.csv:3: there is no \"x\"");
  folder.write("runs.csv", "x,loss\n1,2\n2,crashed\n");
  CHECK_CONTAINS(error(suggest, 1), "runs.csv:3: \"crashed\"");
  CHECK_CONTAINS(error(suggest + "--bound y=0:1", 1), "there is no column \"y\"");
}

TEST_CASE_FIXTURE(Shell, "the benchmark finds each function's published minimum") {
  const std::map<std::string, double> minima{{"ackley", 0},
                                             {"rastrigin", 0},
                                             {"styblinski-tang", -78.33233},
                                             {"himmelblau", 0},
                                             {"holder-table", -19.2085},
                                             {"eggholder", -959.6407},
                                             {"levi", 0},
                                             {"easom", -1},
                                             {"well", -1.532561}};
  const auto trials = nlohmann::json::parse(
                          output("tanml-bo benchmark --scenarios standard --methods random --runs 1 --json"))
                          .at("trials");
  REQUIRE(trials.size() == minima.size());
  for (const auto& trial : trials) {
    CHECK(trial.at("least").get<double>() == doctest::Approx(minima.at(trial.at("function"))).epsilon(1e-6));
    CHECK(trial.at("regret").at("random").size() == 41);
  }
}

TEST_CASE_FIXTURE(Shell, "the benchmark's tables do not depend on the threads, and its report loads") {
  const std::string command =
      "tanml-bo benchmark --functions himmelblau,easom --scenarios shifted,irrelevant --runs 2 --steps 2 "
      "--auxiliary-points 15 ";
  const std::string tables = output(command + "--threads 2 --report bo.html");
  CHECK(tables == output(command + "--threads 1"));
  CHECK_CONTAINS(tables, "2 of 2");
  const auto page = load_in_browser(folder / "bo.html");
  if (!page) return;
  CHECK(page->complaints == "");
  CHECK(page->count("figure") == 2);
  CHECK(page->count("table") == 4);
}

}  // namespace
}  // namespace tanml::test
