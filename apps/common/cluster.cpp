#include "common/cluster.hpp"

#include <cstdlib>
#include <exception>
#include <numeric>
#include <string_view>
#include <vector>

#include "common/progress.hpp"
#include "tanml/autodiff/error.hpp"

#ifdef TANML_MPI
#include <mpi.h>
#endif

namespace tanml::apps {
namespace {

/// The launchers of Open MPI, and of MPICH and its relatives, say so in the environment.
bool started_with_others() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(name)) return std::string_view(size) != "1";
  }
  return false;
}

}  // namespace

meta::NoteCallback Cluster::notes() const {
  return [this](const std::string& message) {
    if (leads()) note(message);
  };
}

#ifdef TANML_MPI

bool Cluster::available() { return true; }

// MPI's own error handler ends the whole job, so no status needs checking.
Cluster::Cluster() {
  if (!started_with_others()) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  rank_ = static_cast<std::size_t>(rank);
  size_ = static_cast<std::size_t>(size);
}

Cluster::Cluster(const std::string& job) : Cluster() {
  const std::string line = job + '\n';
  std::string if_all_alike;
  for (std::size_t rank = 0; rank < size_; ++rank) if_all_alike += line;
  if (join(line) == if_all_alike) return;
  rank_ = 0;
  size_ = 1;
}

Cluster::~Cluster() {
  if (started_with_others() && std::uncaught_exceptions() == 0) MPI_Finalize();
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

Cluster::Cluster() {
  if (started_with_others()) throw Error("this build has no MPI: install libopenmpi-dev and build again");
}

Cluster::Cluster(const std::string& /*job*/) {}

Cluster::~Cluster() = default;

void Cluster::sum(std::span<double> /*values*/) const {}

std::string Cluster::join(const std::string& text) const { return text; }

#endif

}  // namespace tanml::apps
