// What a program says on standard error while it works.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace tanml::apps {

/// Prints a line on standard error, in place of any progress bar.
void note(const std::string& message);

/// A bar on standard error, drawn only if that is a terminal and erased when the work ends.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Cheap to call often: it redraws at most ten times a second.
  void update(std::size_t done, std::size_t total, std::string_view status = {});
  /// The same for work in phases, each of which has a bar of its own. A total of 0 is not known.
  void update(std::string_view phase, std::size_t done, std::size_t total, std::string_view status = {});

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_{};
  std::size_t first_ = 0;  ///< What was done at the start.
  std::size_t latest_ = SIZE_MAX;
  Clock::time_point drawn_{};
  std::string_view phase_;
};

/// A progress callback for the library, with a bar that lasts as long as it does.
inline auto show_progress(std::string_view status = {}) {
  return [bar = std::make_shared<ProgressBar>(), status](const auto& progress) {
    bar->update(progress.iteration, progress.iterations, status);
    return true;
  };
}

/// The same for RunOptions::phase.
inline auto show_phases() {
  return [bar = std::make_shared<ProgressBar>()](const auto& phase) {
    bar->update(phase.name, phase.done, phase.total);
    return true;
  };
}

/// Gives the RunOptions of a job of many runs one bar for them all, which names the phase.
template <class Run>
Run with_one_bar(Run run) {
  const auto reached = std::make_shared<std::pair<std::size_t, std::size_t>>(0, 1);
  run.progress = [reached](const auto& progress) {
    *reached = {progress.iteration, progress.iterations};
    return true;
  };
  run.phase = [reached, bar = std::make_shared<ProgressBar>()](const auto& phase) {
    bar->update(reached->first, reached->second, phase.name);
    return true;
  };
  return run;
}

/// For example "[#####---------------]  25%  1:30 left  loss 0.3", after 30 seconds.
std::string progress_line(std::size_t done, std::size_t total, double elapsed_seconds,
                          std::string_view status);

}  // namespace tanml::apps
