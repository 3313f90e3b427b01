#include "common/command.hpp"

#include "support/messages.hpp"

namespace tanml::apps {
namespace {

struct Demo {
  std::size_t count = 3;
  double rate = 0.5;
  std::vector<std::size_t> sizes{1, 2};
  bool quick = false;
  int sides = 0;
  std::function<void()> action = [] {};

  int run(std::vector<const char*> arguments) {
    Program program({.name = "demo"});
    program.option("--count", count, "");
    program.option("--rate", rate, "").within(0, 1);
    program.option("--sizes", sizes, "").within(1, 100);
    program.flag("--quick", quick, "");
    program.choice("--shape", sides, {{"triangle", 3}, {"square", 4}}, "");
    program.on_run(action);
    arguments.insert(arguments.begin(), "demo");
    return program.run(static_cast<int>(arguments.size()), arguments.data());
  }
};

TEST_CASE_FIXTURE(Demo, "options replace their defaults and are read as decimal") {
  CHECK(run({"--count", "010", "--sizes", "5,100", "--quick", "--shape", "square"}) == 0);
  CHECK(sides == 4);
  CHECK(count == 10);
  CHECK(rate == 0.5);
  CHECK(sizes == std::vector<std::size_t>{5, 100});
  CHECK(quick);
}

TEST_CASE_FIXTURE(Demo, "a wrong command line exits with 2 before anything runs") {
  action = [] { FAIL("the command ran"); };
  CHECK(run({"--count", "-1"}) == 2);
  CHECK(run({"--count", "1.5"}) == 2);
  CHECK(run({"--count", "1", "--count", "2"}) == 2);
  CHECK(run({"--rate", "nan"}) == 2);
  CHECK(run({"--rate", "1.1"}) == 2);
  CHECK(run({"--sizes", "5,101"}) == 2);
  CHECK(run({"--shape", "ring"}) == 2);
  CHECK(run({"--unknown"}) == 2);
}

TEST_CASE_FIXTURE(Demo, "a failed run exits with 1 unless it blames the command line") {
  action = [] { throw Error("bad input"); };
  CHECK(run({}) == 1);
  action = [] { throw UsageError("bad flags"); };
  CHECK(run({}) == 2);
}

}  // namespace
}  // namespace tanml::apps
