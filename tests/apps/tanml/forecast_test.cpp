// forecast and backtest, and the pages of every command.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "apps/shell.hpp"

namespace tanml::test {
namespace {

class Wards : public Shell {
 protected:
  /// Every text of the user's is markup or a formula.
  Wards() {
    std::string csv = "<i>id,<i>month,<i>kind,<i>y\n";
    for (int task = 0; task < 6; ++task) {
      for (int month = 1; month <= 12; ++month)
        csv += fmt::format("=<i>{},2024-{:02},=<i>{},{}\n", task, month, (task + month * month) % 3,
                           10 * task + month + month * task % 3);
    }
    folder.write("<i>.csv", csv);
  }

  static std::string on_wards(const std::string& command, const std::string& flags) {
    return fmt::format(
        "tanml {} '<i>.csv' --task '<i>id' --order '<i>month' --target '<i>y' --iterations 5 {}", command,
        flags);
  }
};

TEST_CASE_FIXTURE(Wards, "forecast prints what predict does from its model and reports on the back-test") {
  const Outcome outcome = run(on_wards("forecast", "--horizon 2 --quantiles 0.5 -o model"));
  CHECK(outcome.status == 0);
  CHECK(outcome.out == output("tanml predict model '<i>.csv' --horizon 2 --quantiles 0.5"));
  CHECK(std::ranges::count(outcome.out, '\n') == 1 + 6 * 2);
  CHECK_CONTAINS(outcome.out, "\n'=<i>5,2025-02,");
  CHECK_CONTAINS(outcome.err, "Back-test of 6 tasks at 3 origins: scored on 36 rows");
  CHECK_CONTAINS(output("tanml info model"), "2024-01-01 to 2024-12-01");
}

TEST_CASE_FIXTURE(Wards, "backtest prints the scores of each horizon as JSON") {
  const auto result = nlohmann::json::parse(output(on_wards("backtest", "--horizon 3 --origins 2 --json")));
  CHECK(result.at("query_rows") == 36);
  CHECK(result.at("by_horizon").at(2).at("horizon") == 3);
  for (const char* key : {"rmse", "mase", "bias", "pinball", "coverage"}) {
    CHECK(result.at("model").at(key).is_number());
    CHECK(result.at("baselines").at("exponential-smoothing").at(key).is_number());
  }
}

TEST_CASE_FIXTURE(Wards, "users' text stays text in every page and new column") {
  const std::vector<std::pair<std::string, const char*>> pages{
      {on_wards("forecast", "--horizon 2 --origins 1 -o model"), "How well it would have done"},
      {on_wards("backtest", "--horizon 2 --origins 1"), "By how far ahead"},
      {"tanml predict model '<i>.csv' --horizon 1", "The largest changes"},
      {"tanml predict model '<i>.csv' --fitted", "The least expected rows"},
      {"tanml evaluate model '<i>.csv' --known 0,2", "What each further row is worth"},
      {"tanml explain model '<i>.csv' --effects", "What matters"}};
  for (const auto& [command, section] : pages) {
    const std::string printed = output(command + " --report page.html");
    if (printed.starts_with("<i>id,")) CHECK(printed.find(",=") == std::string::npos);
    const std::string page = folder.read("page.html");
    CHECK_CONTAINS(page, section);
    CHECK_CONTAINS(page, "<svg");
    CHECK_CONTAINS(page, "Read 72 rows of 6 tasks from &lt;i&gt;.csv");
    CHECK(page.find("<i>") == std::string::npos);
    CHECK(page.find("nan") == std::string::npos);
  }
}

TEST_CASE_FIXTURE(Wards, "a horizon or a quantile or a count that is impossible is refused") {
  for (const char* horizon : {"0", "-1", "1.5", "10001", "99999999999999999999"})
    CHECK_CONTAINS(error(on_wards("forecast", fmt::format("--horizon={}", horizon)), 2),
                   "no whole number from 1 to 10000");
  CHECK_CONTAINS(error(on_wards("forecast", "--horizon 1 --quantiles 0.5,1"), 2), "--quantiles has 1");
  CHECK_CONTAINS(error(on_wards("backtest", "--horizon 1 --origins 0"), 2), "from 1 to 100");
  CHECK_CONTAINS(error(on_wards("backtest", "--horizon 11"), 1), "use a shorter --horizon");
  output(on_wards("train", "-o model"));
  CHECK_CONTAINS(error("tanml evaluate model '<i>.csv' --known 12", 1), "use smaller --known counts");
  CHECK_CONTAINS(error("tanml predict model '<i>.csv' --horizon 1 --fitted", 2), "give one");
}

TEST_CASE_FIXTURE(Wards, "no output replaces the table or the model") {
  CHECK_CONTAINS(error("tanml train - --task a --target b -o '<i>.csv' < '<i>.csv'", 2),
                 "would replace the file on standard input");
  CHECK_CONTAINS(error(on_wards("backtest", "--horizon 1 --report '<i>.csv'"), 2), "would replace");
  CHECK_CONTAINS(error(on_wards("forecast", "--horizon 1 --report model -o model"), 2), "would replace");
}

}  // namespace
}  // namespace tanml::test
