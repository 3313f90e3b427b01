// From a table to a model to predictions, through the program.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <nlohmann/json.hpp>

#include "apps/shell.hpp"

namespace tanml::test {
namespace {

class Visits : public Shell {
 protected:
  Visits() {
    folder.write("visits.csv", "id,day,y\na,1,2\na,2,4\na,3,5\nb,1,6\nb,2,8\nb,3,5\n");
    folder.write("new.csv", "id,day,y\n=p,1,1\n=p,2,3\n=p,3,4\n=p,4,6\n");
  }

  static std::string train(const std::string& flags, const std::string& data = "visits.csv") {
    return fmt::format("tanml train {} --task id --order day --target y --iterations 20 -o model {}", data,
                       flags);
  }
};

TEST_CASE_FIXTURE(Visits, "each algorithm trains a model that evaluate and predict agree on") {
  folder.write("open.csv", "y,note,day,id\n1,,1,=p\n,\"a, b\",4,=p\n3,,2,=p\n,c,3,=p\n");
  for (const std::string algorithm :
       {"maml", "meta-sgd", "generalized-meta-sgd", "tanml", "reptile", "anil", "imaml"}) {
    CAPTURE(algorithm);
    CHECK(output(train("--algorithm " + algorithm)).empty());
    CHECK_CONTAINS(output("tanml info model"), ("  " + algorithm + "\n").c_str());

    double fourth = 0;
    double third = 0;
    REQUIRE(std::sscanf(output("tanml predict model open.csv").c_str(),
                        "y,note,day,id,prediction,lower,upper\n,\"a, b\",4,'=p,%lf,%*f,%*f\n,c,3,'=p,%lf",
                        &fourth, &third) == 2);

    const auto report = nlohmann::json::parse(output("tanml evaluate model new.csv --json --per-task"));
    CHECK(report.at("model").at("mae").get<double>() ==
          doctest::Approx((std::abs(third - 4) + std::abs(fourth - 6)) / 2));
    CHECK(report.at("baselines").at("own-mean").at("mae") == 3);
    CHECK(report.at("baselines").at("last-value").at("mae") == 2);
    CHECK(report.at("tasks_seen_in_training") == 0);
    CHECK(report.at("per_task").at(0).at("task") == "=p");
  }
}

TEST_CASE_FIXTURE(Shell, "Reptile, ANIL and iMAML adapt at the paper recipe's defaults, in batches") {
  output("tanml data sine -o train.csv --test-output test.csv");
  for (const char* algorithm : {"reptile", "anil", "imaml"}) {
    CAPTURE(algorithm);
    output(
        fmt::format("tanml train train.csv --task task --target y --recipe paper --algorithm {} --batch 16 "
                    "--iterations 1000 -o model",
                    algorithm));
    // One curve for all tasks has 0.24.
    CHECK(nlohmann::json::parse(output("tanml evaluate model test.csv --json"))["model"]["nmse"] < 0.15);
  }
}

TEST_CASE_FIXTURE(Visits, "predict adds the quantiles that are asked for and refuses impossible ones") {
  folder.write("open.csv", "id,day,y\np,1,3\np,2,\n");
  output(train("--period 2"));
  CHECK_CONTAINS(output("tanml info model"), "likelihood");
  CHECK(output("tanml predict model open.csv --level 0.8 --quantiles 0.9,0.25")
            .starts_with("id,day,y,prediction,lower,upper,quantile_0.25,quantile_0.9\n"));
  const Outcome refused = run("tanml predict model open.csv --level 95");
  CHECK(refused.status == 2);
  CHECK_CONTAINS(refused.err, "--level has 95, but must be above 0 and below 1");
}

TEST_CASE_FIXTURE(Visits, "a model may come through a pipe") {
  output(train(""));
  for (const char* command : {"info {}", "predict {} new.csv", "evaluate {} new.csv", "explain {} new.csv"}) {
    const auto with_model = [&](const char* path) {
      return "tanml " + fmt::format(fmt::runtime(command), path);
    };
    CHECK(output("cat model | " + with_model("/dev/stdin")) == output(with_model("model")));
  }
}

TEST_CASE_FIXTURE(Visits, "evaluate prints its table on standard output and its warning on standard error") {
  output(train(""));
  const Outcome outcome = run("tanml evaluate model visits.csv");
  CHECK_CONTAINS(outcome.out, "2 tasks: adapted on 2 rows, scored on 4\n");
  CHECK_CONTAINS(outcome.out, "2.121");  // Repeating the first value misses by 2, 3, 2 and 1.
  CHECK_CONTAINS(outcome.err, "has seen 2 of 2 tasks in training");
}

TEST_CASE_FIXTURE(Visits, "the thread count does not change a byte of the model") {
  output(train("--threads 1"));
  const std::string one_thread = folder.read("model");
  output(train("--threads 2"));
  CHECK(folder.read("model") == one_thread);
}

TEST_CASE_FIXTURE(Visits, "a failed run names its cause and leaves the model untouched") {
  folder.write("model", "the old model");
  folder.write("bad.csv", "id,day,y\na,1,2\na,\"12,5 mg\",4\n");
  folder.write("ragged.csv", "id,day,y\na,1,2,3\n");
  const std::vector<std::string> files = folder.list();

  CHECK(error(train("", "bad.csv"), 1) ==
        "tanml: bad.csv:3: \"12,5 mg\" in column \"day\" is not a number or a date\n");
  CHECK_CONTAINS(error(train("", "ragged.csv"), 1),
                 "ragged.csv:2: the row has 4 fields, but the header has 3");
  CHECK_CONTAINS(error(train("", "absent.csv"), 1), "cannot read absent.csv");
  CHECK_CONTAINS(error(train("--features dose"), 1), "there is no column \"dose\"");
  CHECK_CONTAINS(error(train("--recipe paper --mu -1"), 2), "mu is -1, but must be 0 or more");
  CHECK_CONTAINS(error(train("--kernel rbf"), 2), "--kernel: \"rbf\" is not one of gaussian");
  CHECK_CONTAINS(error(train("--algorithm meta-sgd --hessian-free"), 2),
                 "hessian-free does not apply to meta-sgd");
  CHECK_CONTAINS(error(train("--algorithm maml --learning-rate 1e30"), 1), "diverge");
  CHECK_CONTAINS(error("tanml predict model new.csv", 1), "model: this is not a safetensors file");

  CHECK(folder.read("model") == "the old model");
  CHECK(folder.list() == files);
}

TEST_CASE_FIXTURE(Visits,
                  "train refuses an output that it could not or should not write before it reads the table") {
  const std::string command = "tanml train visits.csv --task id --target y -o ";
  CHECK(error(command + "absent/model", 1) ==
        "tanml: cannot write absent/model: No such file or directory\n");
  CHECK(error(command + ".", 1) == "tanml: cannot write .: it is a folder\n");
  CHECK_CONTAINS(error(command + "./visits.csv", 2), "would replace visits.csv");
}

TEST_CASE_FIXTURE(Visits, "train draws a progress bar on a terminal and nowhere else") {
  CHECK(run(train("")).err.find('%') == std::string::npos);

  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE((terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0));
  output(train(fmt::format("2>{}", ptsname(terminal))));
  std::string screen;
  std::array<char, 256> block{};
  for (ssize_t size = 0; (size = read(terminal, block.data(), block.size())) > 0;)
    screen.append(block.data(), size);
  close(terminal);
  CHECK_CONTAINS(screen, "%");
  CHECK_CONTAINS(screen, "objective");
}

}  // namespace
}  // namespace tanml::test
