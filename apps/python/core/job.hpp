#pragma once

#include <chrono>
#include <exception>
#include <mutex>
#include <string>
#include <vector>

#include "bindings.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::python {

/// One call from Python: where it runs, its notes, and its progress.
class Job {
 public:
  /// `progress` takes a phase's name, what is done, and the total.
  Job(autodiff::Device device, nb::object progress)
      : device_(std::move(device)), progress_(std::move(progress)) {}

  /// Calls work(options) without the interpreter's lock. An exception in `progress` or in a signal's handler,
  /// such as KeyboardInterrupt, stops it and is raised.
  template <class Work>
  auto run(const Work& work) {
    try {
      const nb::gil_scoped_release unlocked;
      return work(options());
    } catch (const Error&) {
      rethrow_interruption();
      throw;
    }
  }

  /// For work that merely ends when it is told to stop.
  void rethrow_interruption() const {
    if (interruption_) std::rethrow_exception(interruption_);
  }

  std::vector<std::string> notes() const;

 private:
  meta::RunOptions options();
  bool report(const meta::Phase& phase);

  autodiff::Device device_;
  nb::object progress_;
  std::chrono::steady_clock::time_point reported_{};
  std::exception_ptr interruption_;
  mutable std::mutex mutex_;
  std::vector<std::string> notes_;
};

}  // namespace tanml::python
