#include "common/cluster.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <exception>
#include <numeric>
#include <optional>
#include <sstream>
#include <vector>

#include "common/progress.hpp"
#include "tanml/autodiff/error.hpp"
#include "tanml/meta/io.hpp"

#ifdef TANML_MPI
#include <mpi.h>
#endif

namespace tanml::apps {
namespace {

/// From the first of these variables that has one.
std::optional<std::size_t> launch_number(const Launch::Environment& environment,
                                         std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* const text = environment(name);
    if (const auto number = meta::parse_decimal<std::size_t>(text != nullptr ? text : "")) return number;
  }
  return std::nullopt;
}

/// Slurm lists the tasks of each node, and "2(x3),1" stands for 2,2,2,1.
std::size_t slurm_tasks_here(const Launch::Environment& environment) {
  const char* const text = environment("SLURM_STEP_TASKS_PER_NODE");
  std::istringstream list(text != nullptr ? text : "");
  std::size_t before = launch_number(environment, {"SLURM_NODEID"}).value_or(0);
  for (std::string item; std::getline(list, item, ',');) {
    std::size_t tasks = 1;
    std::size_t nodes = 1;
    std::sscanf(item.c_str(), "%zu(x%zu)", &tasks, &nodes);
    if (before < nodes) return tasks;
    before -= nodes;
  }
  return 1;
}

}  // namespace

// In each list, MPI's own launchers come before Slurm, within which they may run. SLURM_NTASKS is of no use:
// a batch script has it too, though that is one process.
Launch Launch::read(const Environment& environment) {
  const auto number = [&](std::initializer_list<const char*> names) {
    return launch_number(environment, names);
  };
  const auto mpi_size = number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"});
  const auto size = mpi_size ? mpi_size : number({"SLURM_STEP_NUM_TASKS"});
  const auto rank = number({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID"});
  const auto here = number(
      {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE"});

  // The shell of `srun --pty` is the first task of a step, but what is typed there runs once.
  if (!mpi_size && !rank && number({"SLURM_PTY_PORT"}) && number({"SLURM_PROCID"}) == std::size_t{0})
    return {};
  Launch launch{.on_this_machine = here.value_or(slurm_tasks_here(environment))};
  if (number({"TANML_ALONE"}).value_or(0) > 0) return launch;
  launch.has_others = size.value_or(1) > 1 || rank.value_or(0) > 0;
  // PMIx gives the size only to MPI.
  launch.through_mpi = (mpi_size || rank) && (launch.has_others || !size);
  return launch;
}

Cluster::Cluster() {
  const Launch launch = Launch::read();
  connect(launch);
  if (!launch.has_others || size_ > 1) return;
  const char* const cause = !launch.through_mpi ? "srun gave them no MPI: add --mpi=pmix, or use srun -n1"
                            : available()
                                ? "MPI finds no other: use the launcher of the MPI that this was built with"
                                : "this build has no MPI: install libopenmpi-dev and build again";
  throw Error(fmt::format(
      "several processes were started, but {}. If each has a job of its own, set TANML_ALONE=1", cause));
}

Cluster::Cluster(const std::string& job) {
  connect(Launch::read());
  const std::string line = job + '\n';
  std::string if_all_alike;
  for (std::size_t rank = 0; rank < size_; ++rank) if_all_alike += line;
  if (join(line) == if_all_alike) return;
  rank_ = 0;
  size_ = 1;
}

meta::NoteCallback Cluster::notes() const {
  return [this](const std::string& message) {
    if (leads()) note(message);
  };
}

#ifdef TANML_MPI

bool Cluster::available() { return true; }

// MPI's own error handler ends the whole job, so no status needs checking.
void Cluster::connect(const Launch& launch) {
  if (!launch.through_mpi) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  rank_ = static_cast<std::size_t>(rank);
  size_ = static_cast<std::size_t>(size);
}

Cluster::~Cluster() {
  int connected = 0;
  MPI_Initialized(&connected);
  if (connected != 0 && std::uncaught_exceptions() == 0) MPI_Finalize();
}

void Cluster::sum(std::span<double> values) const {
  if (size_ == 1) return;
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM,
                MPI_COMM_WORLD);
}

std::string Cluster::join(const std::string& text) const {
  if (size_ == 1) return text;
  const int length = static_cast<int>(text.size());
  std::vector<int> lengths(size_);
  MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::vector<int> starts(size_);
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string joined(static_cast<std::size_t>(starts.back()) + static_cast<std::size_t>(lengths.back()),
                     '\0');
  MPI_Allgatherv(text.data(), length, MPI_CHAR, joined.data(), lengths.data(), starts.data(), MPI_CHAR,
                 MPI_COMM_WORLD);
  return joined;
}

#else

bool Cluster::available() { return false; }

void Cluster::connect(const Launch& /*launch*/) {}

Cluster::~Cluster() = default;

void Cluster::sum(std::span<double> /*values*/) const {}

std::string Cluster::join(const std::string& text) const { return text; }

#endif

}  // namespace tanml::apps
