#include <iostream>

#include "apps/shell.hpp"
#include "common/cluster.hpp"
#include "tanml/autodiff/check.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::test {
namespace {

class Ranks : public Shell {
 protected:
  /// On this machine alone, through shared memory. Open MPI keeps some memory to the end.
  static std::string on(int ranks, const std::string& command) {
    return fmt::format(
        "ASAN_OPTIONS=detect_leaks=0 mpirun --allow-run-as-root --oversubscribe --mca btl self,vader "
        "--mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 -n {} {}",
        ranks, command);
  }

  static std::string train(const std::string& flags) {
    return "tanml train sine.csv --task task --target y --batch 12 --precision float64 --threads 1 " + flags;
  }

  bool has_mpi() const {
    output("tanml data sine --tasks 40 -o sine.csv");
    if (output("tanml info").find("MPI") != std::string::npos && run("command -v mpirun").status == 0)
      return true;
    std::cout << "SKIPPED: there is no mpirun, or this build has no MPI\n";
    return false;
  }
};

TEST_CASE_FIXTURE(Ranks, "1 and 2 and 4 ranks train the same bytes in float64") {
  if (!has_mpi()) return;
  output(train("--iterations 30 -o one"));
  for (const int ranks : {2, 4}) {
    output(on(ranks, train("--iterations 30 -o several")));
    CHECK((folder.read("one") == folder.read("several")));
  }
}

TEST_CASE_FIXTURE(Ranks, "ranks that are told only their PMIX_RANK share the work") {
  if (!has_mpi()) return;
  output(train("--iterations 2 -o one"));
  const Outcome two =
      run(on(2, "env -u OMPI_COMM_WORLD_SIZE -u OMPI_COMM_WORLD_RANK " + train("--iterations 2 -o two")));
  CHECK((folder.read("one") == folder.read("two")));
  CHECK(two.err.find("Wrote the model") == two.err.rfind("Wrote the model"));
}

TEST_CASE_FIXTURE(Ranks, "tasks of srun that cannot reach each other refuse to train, unless each is alone") {
  output("tanml data sine --tasks 40 -o sine.csv");
  const std::string command = train("--recipe paper --algorithm maml --iterations 1 -o model");
  for (const std::string& job : {command, std::string("tanml-linear")})
    CHECK_CONTAINS(error("SLURM_STEP_NUM_TASKS=2 " + job, 1), "several processes were started, but");
  if (!apps::Cluster::available())
    CHECK_CONTAINS(error("PMIX_RANK=1 " + command, 1), "this build has no MPI");
  CHECK(folder.list() == std::vector<std::string>{"sine.csv"});
  CHECK_CONTAINS(run("SLURM_STEP_NUM_TASKS=2 TANML_ALONE=1 " + command).err, "Wrote the model");
}

TEST_CASE_FIXTURE(Ranks, "a killed rank ends the job and another number of ranks resumes it") {
  if (!has_mpi()) return;
  const std::string flags = "--recipe paper --landmarks 4 --iterations 1000 --checkpoint-seconds 0 ";
  output(train(flags + "-o straight"));
  folder.write("rank.sh", "echo $$ >pid$OMPI_COMM_WORLD_RANK; exec \"$@\"");
  const Outcome killed = run(on(2, "sh rank.sh " + train(flags + "-o model")) +
                             " & while kill -0 $! && [ ! -e model.checkpoint ]; do sleep 0.002; done;"
                             " kill -KILL $(cat pid1); wait $!");
  CHECK(killed.status != 0);
  output("mkdir 0 1 && cp sine.csv model.checkpoint 0 && cp sine.csv 1");
  folder.write("apart.sh", "cd $OMPI_COMM_WORLD_RANK; exec \"$@\"");
  CHECK_CONTAINS(run(on(2, "sh apart.sh " + train(flags + "-o model --resume"))).err,
                 "do not all have the same model.checkpoint");
  CHECK_CONTAINS(run(on(3, train(flags + "-o model --resume"))).err, "Resuming from model.checkpoint");
  CHECK((folder.read("straight") == folder.read("model")));
}

TEST_CASE_FIXTURE(Ranks, "ranks that share a full batch keep every task and the scaling of one rank") {
  if (!has_mpi()) return;
  output("tanml data sine --tasks 4200 -o many.csv");
  const std::string command =
      "tanml train many.csv --task task --target y --recipe paper --algorithm maml --iterations 2 "
      "--precision float64 --threads 1 -o ";
  output(command + "one");
  output(on(2, command + "two"));
  const meta::Model one = meta::Model::load(folder / "one");
  const meta::Model two = meta::Model::load(folder / "two");
  CHECK((one.training_tasks() == two.training_tasks()));
  CHECK(autodiff::relative_error(two.parameters().at("theta0.1"), one.parameters().at("theta0.1")) < 1e-9);
}

TEST_CASE_FIXTURE(Ranks, "ranks with different tables are refused") {
  if (!has_mpi()) return;
  output("mkdir 0 1 && cp sine.csv 0 && tanml data sine --tasks 40 --seed 1 -o 1/sine.csv");
  folder.write("rank.sh", "cd $OMPI_COMM_WORLD_RANK; exec \"$@\"");
  CHECK_CONTAINS(run(on(2, "sh rank.sh " + train("-o model"))).err, "do not all have the same data");
}

TEST_CASE_FIXTURE(Ranks, "ranks print once what one rank predicts and evaluates") {
  if (!has_mpi()) return;
  output(train("--recipe paper --algorithm maml --iterations 2 -o model"));
  // Two pieces, with every fourth target empty.
  output("tanml data sine --tasks 4500 | awk -F, -v OFS=, 'NR % 4 == 0 { $3 = \"\" } 1' >open.csv");
  for (const std::string command :
       {"tanml predict model open.csv --threads 1", "tanml evaluate model open.csv --json --threads 1",
        "tanml predict model sine.csv --fitted --threads 1"}) {
    const Outcome one = run(command);
    const Outcome two = run(on(2, command));
    CHECK(two.status == 0);
    CHECK((two.out == one.out));
    CHECK(two.err == one.err);
  }
}

TEST_CASE_FIXTURE(Ranks, "ranks that name different tables each predict their own") {
  if (!has_mpi()) return;
  output(train("--recipe paper --algorithm maml --iterations 2 -o model"));
  folder.write("0.csv", "task,x,y\na,0.1,1\na,0.2,\n");
  folder.write("1.csv", "task,x,y\nb,0.3,2\nb,0.4,\n");
  folder.write("rank.sh", "exec tanml predict model $OMPI_COMM_WORLD_RANK.csv >$OMPI_COMM_WORLD_RANK.out");
  CHECK(run(on(2, "sh rank.sh")).status == 0);
  CHECK(folder.read("0.out") == output("tanml predict model 0.csv"));
  CHECK(folder.read("1.out") == output("tanml predict model 1.csv"));
}

TEST_CASE_FIXTURE(Ranks, "an experiment spread over ranks gives the same table") {
  if (!has_mpi()) return;
  const std::string experiment = "tanml-linear --tables 1 --runs 1 --iterations 5 --threads 1";
  CHECK(output(on(2, experiment)) == output(experiment));
}

}  // namespace
}  // namespace tanml::test
