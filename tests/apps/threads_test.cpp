#include <sched.h>

#include "apps/shell.hpp"

namespace tanml::test {
namespace {

class Threads : public Shell {
 protected:
  /// LD_PRELOAD cannot hold a path with spaces.
  Threads() { std::filesystem::create_symlink(TANML_THREAD_COUNTER, folder / "counter.so"); }

  /// All that a command starts, and its first. By default it would take 8.
  std::size_t threads_of(const std::string& command) const {
    const Outcome outcome =
        run(fmt::format("OMP_NUM_THREADS=8 ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 "
                        "LD_PRELOAD=./counter.so {}",
                        command));
    REQUIRE_MESSAGE(outcome.status == 0, command, ": ", outcome.err);
    std::size_t count = 1;
    for (std::size_t at = 0; (at = outcome.err.find("A thread starts.", at)) != std::string::npos; ++at)
      ++count;
    return count;
  }

  void check_one_thread(std::initializer_list<std::string> commands) const {
    for (const std::string& command : commands)
      CHECK_MESSAGE(threads_of(command + " --threads 1") == 1, command);
  }
};

TEST_CASE_FIXTURE(Threads, "every command of tanml and tanml-svm keeps to --threads") {
  output("tanml data shops --tasks 6 --points 12 -o shops.csv");
  const std::string columns = " shops.csv --task shop --order day --target sales --hidden 2 --iterations 2";
  check_one_thread(
      {"tanml train" + columns + " -o model", "tanml update model shops.csv --iterations 2 -o updated",
       "tanml evaluate model shops.csv", "tanml predict model shops.csv --horizon 1",
       "tanml explain model shops.csv", "tanml forecast" + columns + " --horizon 1",
       "tanml backtest" + columns + " --horizon 1 --origins 1", "tanml compare" + columns + " --folds 2",
       "tanml-svm train shops.csv --target sales --features promotion --kernel linear -o svm",
       "tanml-svm evaluate svm shops.csv", "tanml-svm predict svm shops.csv"});
}

TEST_CASE_FIXTURE(Threads, "a file is read ahead only where --threads sets no bound") {
  output("tanml data sine --tasks 8 -o few.csv");
  output(
      "tanml train few.csv --task task --target y --recipe paper --algorithm maml --hidden 2 --iterations 1 "
      "-o model");
  output("tanml data sine --tasks 1100 --points 4 -o many.csv");
  CHECK(threads_of("tanml evaluate model many.csv --threads 3") == 3);
  CHECK(threads_of("tanml evaluate model many.csv") == 8 + 1);
  CHECK(output("tanml evaluate model many.csv --json --threads 1") ==
        output("OMP_NUM_THREADS=3 tanml evaluate model many.csv --json"));
}

TEST_CASE_FIXTURE(Threads, "the tools and the experiments keep to --threads") {
  folder.write("message", R"({"id":0,"kind":"evaluate","module":"hello","function":"double","input":3})");
  const std::string experiment = "tanml-linear --tables 1 --runs 1 --iterations 1";
  folder.write("old.csv", "lab,x,y\na,0,0\na,1,1\na,2,2\nb,0,0\nb,1,2\nb,2,4\n");
  check_one_thread(
      {"tanml-bo suggest --history none --target y --bound x=0:2 --auxiliary old.csv --auxiliary-task lab",
       "tanml-bo benchmark --functions well --methods plain --runs 1 --steps 1",
       "tanml-bench linear:maml --json", "tanml-gradcheck --parameters 10 --grow-to 0",
       "tanml-gradbench <message", experiment});
  CHECK(threads_of(experiment + " --threads 3") == 3);
  // These differ from tanml-linear only in their tables, which take longer.
  for (const std::string program : {"tanml-sine", "tanml-icu", "tanml-omniglot"})
    CHECK_CONTAINS(output(program + " --help"), "--threads");
}

TEST_CASE_FIXTURE(Threads,
                  "the default follows the affinity mask and the launch, unless OMP_NUM_THREADS is set") {
  const std::string plain = "env -u OMP_NUM_THREADS ";
  const std::string pinned = fmt::format("taskset -c {} tanml info", sched_getcpu());
  CHECK_CONTAINS(output(plain + pinned), " 1 thread)");
  CHECK_CONTAINS(output(plain + "SLURM_STEP_TASKS_PER_NODE=4096 tanml info"), " 1 thread)");
  CHECK_CONTAINS(output("OMP_NUM_THREADS=5 SLURM_STEP_TASKS_PER_NODE=4096 " + pinned), " 5 threads)");
}

}  // namespace
}  // namespace tanml::test
