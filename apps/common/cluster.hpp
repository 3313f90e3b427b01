// The one place where programs use MPI.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <functional>
#include <span>
#include <string>

#include "tanml/meta/table.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::apps {

/// What a launcher, such as mpirun or srun, has told this process through the environment.
struct Launch {
  /// Whether it is known to be one of several that are to share a job. With TANML_ALONE=1 it never is.
  bool has_others = false;
  /// Whether there are or may be others, and MPI can find them.
  bool through_mpi = false;
  /// The processes that share this machine's cores.
  std::size_t on_this_machine = 1;

  /// Gives null for a variable that is not set.
  using Environment = std::function<const char*(const char* name)>;
  static Launch read(const Environment& environment = [](const char* name) { return std::getenv(name); });
};

/// The processes that a launcher started together. Run in any other way, a process is a cluster of one and
/// never touches MPI. A program makes at most one.
class Cluster {
 public:
  /// Throws if several processes were started that cannot reach each other, as in a build without MPI.
  Cluster();
  /// For work that one process can do. Each is a cluster of one unless they all name the same job, and can
  /// reach each other.
  explicit Cluster(const std::string& job);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  /// After an exception it does not wait for the others, so that the process ends and MPI ends theirs.
  ~Cluster();  // NOLINT(performance-trivially-destructible): it is trivial only without MPI.

  /// Whether this build can work with other processes.
  static bool available();

  std::size_t rank() const { return rank_; }
  std::size_t size() const { return size_; }
  /// Whether this is the process that talks to the user and writes files.
  bool leads() const { return rank_ == 0; }

  /// Every process has to call these, and each gets the same result.
  void sum(std::span<double> values) const;
  std::string join(const std::string& text) const;

  /// These two refer to the cluster. Only the first process gives its notes.
  meta::Ranks ranks() const {
    return {rank_, size_, [this](std::span<double> values) { sum(values); }};
  }
  meta::NoteCallback notes() const;

 private:
  /// Starts MPI, if the launch and the build have it.
  void connect(const Launch& launch);

  std::size_t rank_ = 0;
  std::size_t size_ = 1;
};

}  // namespace tanml::apps
