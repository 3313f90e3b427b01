// tanml compare and tanml explain, and users' text in all that tanml prints.
#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/shell.hpp"

namespace tanml::test {
namespace {

using Json = nlohmann::json;

class Ramps : public Shell {
 protected:
  /// Task k has y = k, k, 2k, 3k: repeating the second row misses by k and 2k.
  Ramps() {
    std::string csv = "id,t,y\n";
    int k = 0;
    for (const char* name : {"=1+1", "<script>alert(1)</script>", R"("say ""hi""")", "\"two\nlines\""}) {
      ++k;
      for (const int t : {0, 1, 2, 3}) csv += fmt::format("{},{},{}\n", name, t, k * std::max(t, 1));
      csv += fmt::format("{},4,\n", name);
    }
    folder.write("ramps.csv", csv);
  }

  static std::string on_ramps(const std::string& command, const std::string& flags) {
    return fmt::format("tanml {} ramps.csv --task id --order t --target y --recipe paper --iterations 3 {}",
                       command, flags);
  }
};

TEST_CASE_FIXTURE(Ramps, "compare ranks every algorithm and baseline over all the tasks") {
  const Json result = Json::parse(output(on_ramps("compare", "--folds 2 --kernel gaussian --json")));
  CHECK(result.at("tasks") == 4);
  CHECK(result.at("winner") == result.at("methods").at(0).at("name"));

  std::map<std::string, Json> methods;
  double previous = 0;
  for (const Json& method : result.at("methods")) {
    methods[method.at("name")] = method;
    CHECK(std::exchange(previous, method.at("rmse").at("value")) <=
          method.at("rmse").at("value").get<double>());
  }
  for (const char* name : {"maml", "meta-sgd", "generalized-meta-sgd", "tanml"})
    CHECK(methods.contains(name));
  // The tasks' errors are 2.5 k²: mean 18.75, standard error 8.197, and t is 3.182 for 3 degrees of freedom.
  const Json& rmse = methods.at("last-value").at("rmse");
  CHECK(rmse.at("value").get<double>() == doctest::Approx(std::sqrt(18.75)));
  CHECK(rmse.at("upper").get<double>() == doctest::Approx(std::sqrt(18.75 + 3.182 * 8.197)).epsilon(1e-3));
}

TEST_CASE_FIXTURE(Ramps, "compare shows an algorithm that fails and refuses what none can do") {
  CHECK_CONTAINS(output(on_ramps("compare", "--folds 2 --inner-rate 1e30")),
                 "\nmaml failed: training diverged");
  CHECK_CONTAINS(error(on_ramps("compare", "--inner-rate -1"), 2), "inner-rate is -1, but must be above 0");
  CHECK_CONTAINS(error(on_ramps("compare", "--algorithm maml --mu 1"), 2), "mu does not apply to maml");
  CHECK_CONTAINS(error(on_ramps("compare", ""), 1), "5 folds need as many tasks");
}

TEST_CASE_FIXTURE(Ramps, "task names stay text in CSV and JSON and HTML") {
  output(on_ramps("train", "-o model"));
  const std::string csv = output("tanml predict model ramps.csv");
  for (const char* start : {"\n'=1+1,4,", "\n\"say \"\"hi\"\"\",4,", "\n\"two\nlines\",4,"})
    CHECK_CONTAINS(csv, start);

  const Json explained = Json::parse(output("tanml explain model ramps.csv --json")).at("tasks");
  CHECK(explained.at(0).at("task") == "=1+1");
  CHECK(explained.at(2).at("task") == "say \"hi\"");
  CHECK(explained.at(3).at("task") == "two\nlines");
  CHECK(explained.at(3).at("nearest").size() == 3);
  CHECK_CONTAINS(output("tanml explain model ramps.csv"), R"("two\nlines")");

  output(on_ramps("compare", "--folds 2 --algorithm maml --report page.html"));
  CHECK_CONTAINS(folder.read("page.html"), "&lt;script&gt;alert(1)");
  CHECK(folder.read("page.html").find("<script") == std::string::npos);
}

TEST_CASE_FIXTURE(Shell, "a German export on standard input trains the model of the clean table") {
  folder.write(
      "clean.csv",
      "id,day,size,y\na,2024-01-02,big,1500\na,2024-02-01,small,2\nb,2024-01-02,big,7\nb,2024-01-03,,9\n");
  folder.write("export.csv",
               "Umsatz\r\nid;day;size;Y\r\na;02/01/24;big;1.500\r\na;01/02/24;small;2\r\nb;02/01/"
               "24;big;7\r\nb;03/01/24;NA;9\r\n");
  const std::string flags = " --task id --order day --target y --iterations 3 -o ";
  output("tanml train clean.csv" + flags + "clean");
  CHECK_CONTAINS(error("tanml train export.csv" + flags + "export", 1), "give --date-order");
  output("gzip < export.csv | tanml train - --decimal comma --date-order day-first" + flags + "export");
  // The files differ, since a model remembers how its table was written.
  CHECK(output("tanml predict export clean.csv --horizon 2") ==
        output("tanml predict clean clean.csv --horizon 2"));
  CHECK(output("tanml predict export export.csv --horizon 1 | cut -d, -f5-") ==
        output("tanml predict clean clean.csv --horizon 1 | cut -d, -f5-"));
}

TEST_CASE_FIXTURE(Shell, "numbers can be taken for categories and classes") {
  folder.write("codes.csv", "id,ward,y,z\na,1,0,1\na,2,1,0\nb,1,1,1\nb,2,0,0\nb,2,,0\n");
  output(
      "tanml train codes.csv --task id --target y,z --categorical ward --classify --iterations 3 -o model");
  CHECK_CONTAINS(output("tanml info model"), "one of 1, 2");
  CHECK(output("tanml predict model codes.csv")
            .starts_with("id,ward,y,z,prediction_y,probability_y_0,probability_y_1,prediction_z,"));
  const Json scores = Json::parse(output("tanml evaluate model codes.csv --json")).at("targets").at(1);
  CHECK(scores.at("target") == "z");
  CHECK(scores.at("baselines").at("own-mean").contains("accuracy"));
}

}  // namespace
}  // namespace tanml::test
