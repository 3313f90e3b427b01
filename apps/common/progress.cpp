#include "common/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <utility>

namespace tanml::apps {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

bool on_terminal() { return isatty(STDERR_FILENO) != 0; }

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string clock_time(double duration) {
  const long seconds = std::lround(duration);
  if (seconds < 3600) return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

}  // namespace

void note(const std::string& message) { std::cerr << (on_terminal() ? erase_line : "") << message << '\n'; }

ProgressBar::~ProgressBar() {
  if (on_terminal()) std::cerr << erase_line;
}

void ProgressBar::update(std::size_t done, std::size_t total, std::string_view status) {
  const Clock::time_point now = Clock::now();
  // Work that is resumed does not start from 0, and work in rounds starts from it again.
  if (done < latest_) {
    start_ = now;
    first_ = done;
  }
  latest_ = done;
  if (now - drawn_ < std::chrono::milliseconds(100)) return;
  drawn_ = now;
  if (!on_terminal()) return;
  const double seconds = std::chrono::duration<double>(now - start_).count();
  const double pace = done > first_ ? seconds / static_cast<double>(done - first_) : 0;
  const std::string line = progress_line(done, total, pace * static_cast<double>(done), status);
  // A line that wrapped could not be erased.
  std::cerr << std::string(erase_line) + line.substr(0, terminal_width() - 1);
}

void ProgressBar::update(std::string_view phase, std::size_t done, std::size_t total,
                         std::string_view status) {
  if (std::exchange(phase_, phase) != phase) {
    latest_ = SIZE_MAX;
    // Or a long phase that reports once could go by under the name of the one before.
    drawn_ = {};
  }
  update(total == 0 ? 0 : done, std::max<std::size_t>(total, 1),
         status.empty() ? std::string(phase) : fmt::format("{}  {}", phase, status));
}

std::string progress_line(std::size_t done, std::size_t total, double elapsed_seconds,
                          std::string_view status) {
  constexpr std::size_t width = 20;
  const std::size_t percent = done >= total ? 100 : 100 * done / total;
  std::string line = fmt::format("[{:-<{}}] {:3}%", std::string(width * percent / 100, '#'), width, percent);
  if (done > 0 && done < total && elapsed_seconds > 0) {
    const double left = elapsed_seconds * static_cast<double>(total - done) / static_cast<double>(done);
    line += fmt::format("  {} left", clock_time(left));
  }
  if (!status.empty()) line += fmt::format("  {}", status);
  return line;
}

}  // namespace tanml::apps
