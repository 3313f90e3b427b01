#pragma once

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "support/messages.hpp"
#include "support/scratch.hpp"

namespace tanml::test {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// A fixture for running the programs as a user would, in a folder of the test's own.
class Shell {
 public:
  Outcome run(const std::string& command) const {
    const std::string line =
        fmt::format("cd '{}' && PATH='{}':\"$PATH\" && ({}) >'{}' 2>'{}'", folder.path().string(),
                    TANML_PROGRAM_DIR, command, (streams_ / "out").string(), (streams_ / "err").string());
    const int result = std::system(line.c_str());
    return {.status = WIFEXITED(result) ? WEXITSTATUS(result) : -1,
            .out = streams_.read("out"),
            .err = streams_.read("err")};
  }

  /// The standard output of a command that has to succeed.
  std::string output(const std::string& command) const {
    const Outcome outcome = run(command);
    REQUIRE_MESSAGE(outcome.status == 0, command, ": ", outcome.err);
    return outcome.out;
  }

  /// The standard error of a command that has to fail with this status, and print no result.
  std::string error(const std::string& command, int status) const {
    const Outcome outcome = run(command);
    CHECK_MESSAGE(outcome.status == status, command, ": ", outcome.err);
    CHECK(outcome.out.empty());
    return outcome.err;
  }

  Scratch folder;

 private:
  Scratch streams_;
};

}  // namespace tanml::test
