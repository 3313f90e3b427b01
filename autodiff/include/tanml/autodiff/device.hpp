#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace tanml::autodiff {

namespace backend {
class Backend;
}

/// Where plans run. Copies refer to the same back end.
class Device {
 public:
  /// The CPU back end with its default options.
  Device();
  explicit Device(std::shared_ptr<const backend::Backend> backend) : backend_(std::move(backend)) {}

  /// For example "cpu (AVX2, 2 threads)".
  std::string description() const;

  /// Whether it has memory of its own, and the host waits for each result. A few large batches then suit it
  /// better than many small ones.
  bool is_accelerator() const;

  /// How many of the host's threads it may use.
  std::size_t threads() const;

  /// Calls `job` with each number below `count`, side by side on as many of the host's threads as the device
  /// has. On the CPU, a plan that one of several jobs runs stays on its thread. Throws what the lowest job
  /// that fails threw.
  void run_jobs(std::size_t count, const std::function<void(std::size_t)>& job) const;

  /// Whether they are copies of one device, as all default devices are.
  bool operator==(const Device&) const = default;

 private:
  friend class Store;

  std::shared_ptr<const backend::Backend> backend_;
};

struct CpuOptions {
  /// At most 1024; 0 takes default_threads(). The count never changes a result.
  std::size_t threads = 0;
  /// One of cpu_instruction_sets(); empty picks the best.
  std::string instruction_set{};
  /// Fills working memory with NaN before each use, to expose a read of something never written.
  bool poison_memory = false;
};

/// The vectorised, threaded back end.
Device cpu_device(const CpuOptions& options = {});

/// The instruction sets that this build can use on this machine, best first.
std::vector<std::string> cpu_instruction_sets();

/// A plain interpreter that does one operation at a time: slow, and the oracle for the other back ends.
Device reference_device();

/// OMP_NUM_THREADS if that is set. Otherwise the cores that the affinity mask and any cgroup's CPU quota
/// allow, or a fair share of them if so many processes of one job run on this machine.
std::size_t default_threads(std::size_t processes = 1);

/// The most bytes that this process can have: the least of the machine's memory, its cgroups' and its ulimit.
std::size_t memory_limit();

}  // namespace tanml::autodiff
