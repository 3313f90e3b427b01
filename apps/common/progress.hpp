// What a program says on standard error while it works.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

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

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_{};
  std::size_t first_ = 0;  ///< What was done at the start.
  std::size_t latest_ = SIZE_MAX;
  Clock::time_point drawn_{};
};

/// A progress callback for the library, with a bar that lasts as long as it does.
inline auto show_progress(std::string_view status = {}) {
  return [bar = std::make_shared<ProgressBar>(), status](const auto& progress) {
    bar->update(progress.iteration, progress.iterations, status);
    return true;
  };
}

/// For example "[#####---------------]  25%  1:30 left  loss 0.3", after 30 seconds.
std::string progress_line(std::size_t done, std::size_t total, double elapsed_seconds,
                          std::string_view status);

}  // namespace tanml::apps
