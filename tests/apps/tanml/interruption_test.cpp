// Runs that end badly lose nothing.
#include "apps/shell.hpp"

namespace tanml::test {
namespace {

class LongRun : public Shell {
 protected:
  LongRun() { output("tanml data sine --tasks 4 -o sine.csv"); }

  static std::string train(const std::string& flags) {
    return "tanml train sine.csv --task task --target y --recipe paper --algorithm maml --threads 1 " + flags;
  }

  /// Sends a signal to a run as soon as it has a checkpoint, and gives the run's exit status.
  Outcome signalled(const std::string& signal, const std::string& flags) const {
    return run(fmt::format(
        "{} & while kill -0 $! && [ ! -e model.checkpoint ]; do sleep 0.002; done; kill -{} $!; wait $!",
        train("-o model --checkpoint-seconds 0 " + flags), signal));
  }
};

TEST_CASE_FIXTURE(LongRun, "a run that is killed and resumed writes the same bytes") {
  output(train("--iterations 10000 -o straight"));
  signalled("KILL", "--iterations 10000");
  output(train("--iterations 10000 -o model --resume"));
  CHECK(folder.read("model") == folder.read("straight"));
  CHECK_FALSE(std::filesystem::exists(folder / "model.checkpoint"));
}

TEST_CASE_FIXTURE(LongRun, "Ctrl-C saves a checkpoint that a fresh run does not destroy") {
  folder.write("model", "the old model");
  const Outcome outcome = signalled("INT", "--iterations 16000000");
  CHECK(outcome.status == 130);
  CHECK_CONTAINS(outcome.err, "--resume goes on from model.checkpoint");
  CHECK(folder.read("model") == "the old model");

  const std::string checkpoint = folder.read("model.checkpoint");
  CHECK_CONTAINS(error(train("--iterations 5 -o model --resume"), 1), "iterations was \"16000000\"");
  output(train("--iterations 5 -o model"));
  CHECK(folder.read("model.checkpoint.old") == checkpoint);
}

TEST_CASE_FIXTURE(LongRun, "Ctrl-C leaves whole rows of predictions and says that they are not all") {
  output(train("--iterations 1 -o model"));
  output("tanml data sine --tasks 9000 | awk -F, -v OFS=, 'NR % 2 == 0 { $3 = \"\" } 1' >open.csv");
  // The pipe holds the run at its first rows until the signal has been sent.
  const auto interrupted = [&](const std::string& signals) {
    return run("rm -f rows; mkfifo rows; env " + signals +
               " tanml predict model open.csv >rows & { read -r header; kill -INT $!; cat; } <rows; wait $!");
  };
  CHECK(interrupted("--ignore-signal=INT").status == 0);
  const Outcome outcome = interrupted("--default-signal=INT");
  CHECK(outcome.status == 130);
  CHECK(outcome.out.ends_with('\n'));
  CHECK(outcome.out.find("-t9000,") == std::string::npos);
  CHECK_CONTAINS(outcome.err, "the predictions are not all there");
}

TEST_CASE_FIXTURE(LongRun, "a full disk is reported and leaves the old model") {
  folder.write("model", "the old model");
  CHECK_CONTAINS(error("ulimit -f 1; " + train("--iterations 5 -o model"), 1),
                 "cannot write model: File too large");
  CHECK(folder.read("model") == "the old model");
  CHECK(folder.list() == std::vector<std::string>{"model", "sine.csv"});
}

}  // namespace
}  // namespace tanml::test
