#include "common/cluster.hpp"

#include <doctest/doctest.h>

#include <map>

namespace tanml::apps {
namespace {

using Variables = std::map<std::string, std::string>;

Launch launch_with(const Variables& variables) {
  return Launch::read(
      [&](const char* name) { return variables.contains(name) ? variables.at(name).c_str() : nullptr; });
}

TEST_CASE("every rank of a launcher with MPI joins the others") {
  for (const Variables& variables : std::vector<Variables>{
           {{"PMIX_RANK", "0"}, {"SLURM_STEP_NUM_TASKS", "4"}},
           {{"PMIX_RANK", "3"}},
           // srun from the shell of `srun --pty`.
           {{"PMIX_RANK", "0"},
            {"SLURM_PROCID", "0"},
            {"SLURM_STEP_NUM_TASKS", "4"},
            {"SLURM_PTY_PORT", "40000"}},
           {{"PMI_RANK", "0"}, {"PMI_SIZE", "4"}},
           {{"PMI_RANK", "1"}},
           {{"MV2_COMM_WORLD_SIZE", "2"}},
           // mpirun within a step of one task.
           {{"OMPI_COMM_WORLD_SIZE", "2"}, {"OMPI_COMM_WORLD_RANK", "0"}, {"SLURM_STEP_NUM_TASKS", "1"}}}) {
    CAPTURE(variables.begin()->first);
    CHECK(launch_with(variables).has_others);
    CHECK(launch_with(variables).through_mpi);
  }
}

TEST_CASE("a first rank that is not told the size asks MPI, and may be alone") {
  const Launch launch = launch_with({{"PMIX_RANK", "0"}});
  CHECK(launch.through_mpi);
  CHECK_FALSE(launch.has_others);
}

TEST_CASE("tasks of srun without a plugin have others but no MPI") {
  const Launch launch = launch_with({{"SLURM_STEP_NUM_TASKS", "4"}, {"SLURM_PROCID", "0"}});
  CHECK(launch.has_others);
  CHECK_FALSE(launch.through_mpi);
}

TEST_CASE("a batch script, a single task and a process that is told so are alone") {
  for (const Variables& variables : std::vector<Variables>{
           {},
           {{"SLURM_NTASKS", "4"}, {"SLURM_PROCID", "0"}, {"SLURM_TASKS_PER_NODE", "4"}},
           {{"SLURM_STEP_NUM_TASKS", "1"}, {"PMIX_RANK", "0"}},
           {{"SLURM_PTY_PORT", "40000"},
            {"SLURM_PROCID", "0"},
            {"SLURM_STEP_NUM_TASKS", "4"},
            {"SLURM_STEP_TASKS_PER_NODE", "4"}},
           {{"OMPI_COMM_WORLD_SIZE", "1"}, {"PMIX_RANK", "0"}, {"SLURM_STEP_NUM_TASKS", "2"}},
           {{"TANML_ALONE", "1"}, {"SLURM_STEP_NUM_TASKS", "4"}, {"PMIX_RANK", "2"}}}) {
    const Launch launch = launch_with(variables);
    CHECK_FALSE(launch.has_others);
    CHECK_FALSE(launch.through_mpi);
    CHECK(launch.on_this_machine == 1);
  }
}

TEST_CASE("a launch tells how many processes share this machine") {
  CHECK(launch_with({{"OMPI_COMM_WORLD_LOCAL_SIZE", "8"}, {"SLURM_STEP_TASKS_PER_NODE", "1"}})
            .on_this_machine == 8);
  CHECK(launch_with({{"MPI_LOCALNRANKS", "3"}}).on_this_machine == 3);
  const std::vector<std::size_t> tasks{6, 4, 4, 4, 2};
  for (std::size_t node = 0; node < tasks.size(); ++node) {
    const Variables step{{"SLURM_STEP_TASKS_PER_NODE", "6,4(x3),2"}, {"SLURM_NODEID", std::to_string(node)}};
    CHECK(launch_with(step).on_this_machine == tasks[node]);
  }
}

}  // namespace
}  // namespace tanml::apps
