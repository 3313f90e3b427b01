#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "cpu/kernels/step.hpp"

namespace tanml::autodiff::detail::cpu {

/// Steps that one worker runs in order, on one tile.
struct Job {
  std::span<const Step> preparations;
  std::span<const Step> steps;
  std::size_t tile = 0;

  void run(std::size_t worker) const {
    for (const Step& step : preparations) step.kernel(step, {.tile = tile, .worker = worker});
    for (const Step& step : steps) step.kernel(step, {.tile = tile, .worker = worker});
  }
};

/// The jobs that are meant for one worker.
struct Queue {
  std::vector<Job> jobs{};
  /// How many are claimed at once. Short jobs go together: moving their data would cost more than waiting.
  std::size_t claim = 1;
};

/// Jobs that may run in any order: a queue for each worker, or one queue if they are not worth sharing.
using Phase = std::vector<Queue>;

/// Runs phases in order on several threads. There are no barriers: the first thread opens each phase and
/// works through it, the others claim what they can, and it waits only for jobs that were claimed. A thread
/// that has lost its core therefore delays nothing but the jobs in its hands.
class Team {
 public:
  explicit Team(std::size_t workers) : cursors_(workers) {}

  /// If no phase has more than one queue, no other thread is woken.
  void run(std::span<const Phase> phases, std::size_t replays);

 private:
  /// Two lines, since processors fetch them in pairs.
  struct alignas(2 * line_bytes) Counter {
    std::atomic<std::uint64_t> value{0};
  };

  void lead(std::span<const Phase> phases, std::size_t replays);
  void follow(std::span<const Phase> phases, std::size_t worker);
  std::size_t work(std::span<const Phase> phases, std::size_t owner, std::size_t worker);

  // For each queue, the open phase in the upper half and the jobs still unclaimed in the lower. A follower
  // watches its own, so one transfer between caches tells it all that it needs.
  std::vector<Counter> cursors_;
  Counter done_;  // Jobs finished by the followers.
};

/// As Device::run_jobs. A Team that runs within a job gets no other thread, as OpenMP does not nest.
void run_side_by_side(std::size_t threads, std::size_t count, const std::function<void(std::size_t)>& job);

/// Flushes denormal numbers to zero on this thread for as long as it lives.
class FlushDenormals {
 public:
  FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals();

 private:
  std::uint64_t saved_;
};

}  // namespace tanml::autodiff::detail::cpu
