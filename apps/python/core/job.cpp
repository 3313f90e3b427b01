#include "job.hpp"

#include "common/device.hpp"
#include "common/progress.hpp"

namespace tanml::python {

std::vector<std::string> Job::notes() const {
  const std::lock_guard lock(mutex_);
  return notes_;
}

meta::RunOptions Job::options() {
  const auto note = [this](const std::string& text) {
    const std::lock_guard lock(mutex_);
    notes_.push_back(text);
  };
  return {
      .device = device_, .note = note, .phase = [this](const meta::Phase& phase) { return report(phase); }};
}

bool Job::report(const meta::Phase& phase) {
  // Getting the lock from a busy thread takes 5 ms.
  constexpr std::chrono::milliseconds interval(100);
  if (interruption_ || std::chrono::steady_clock::now() - reported_ < interval) return !interruption_;
  const nb::gil_scoped_acquire locked;
  try {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    progress_(std::string(phase.name), phase.done, phase.total);
  } catch (const nb::python_error&) {
    interruption_ = std::current_exception();
  }
  reported_ = std::chrono::steady_clock::now();
  return !interruption_;
}

void bind_jobs(nb::module_& module) {
  const nb::class_<autodiff::Device> device(module, "Device");
  module.def("open_device", [](const std::string& name, std::size_t threads) {
    return apps::DeviceFlags{name, threads}.open();
  });
  nb::class_<Job>(module, "Job").def(nb::init<autodiff::Device, nb::object>()).def("notes", &Job::notes);
  module.def("progress_line",
             [](std::size_t done, std::size_t total, double seconds, const std::string& status) {
               return apps::progress_line(done, total, seconds, status);
             });
}

}  // namespace tanml::python
