#include "common/device.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "common/cluster.hpp"
#include "common/progress.hpp"
#include "tanml/gpu/cuda.hpp"

namespace tanml::apps {
namespace {

constexpr std::size_t most_threads = 1024;

/// A line the first time, and a bar each time.
auto show_compiling() {
  struct Display {
    std::mutex mutex;
    bool announced = false;
    std::optional<ProgressBar> bar;
  };
  return [display = std::make_shared<Display>()](std::size_t done, std::size_t parts) {
    const std::lock_guard lock(display->mutex);
    if (!std::exchange(display->announced, true))
      note("Compiling kernels for the GPU, which takes some seconds.");
    if (done == parts) return display->bar.reset();
    if (!display->bar) display->bar.emplace();
    display->bar->update(done, parts, "compiling for the GPU");
  };
}

}  // namespace

void add_threads_flag(Command& command, std::size_t& threads) {
  command.option("--threads", threads, "The most CPU threads; 0 uses every core that it may")
      .within(0, most_threads);
}

std::size_t thread_count(std::size_t flag) {
  return flag > 0 ? flag : std::min(autodiff::default_threads(Launch::read().on_this_machine), most_threads);
}

void DeviceFlags::add_to(Command& command) {
  command.option("--device", name, "Where to compute; cuda is the first visible NVIDIA GPU")
      .one_of({"cpu", "cuda"});
  add_threads_flag(command, threads);
}

autodiff::Device DeviceFlags::open() const {
  if (name != "cuda") return autodiff::cpu_device({.threads = thread_count(threads)});
  gpu::CudaOptions options{.threads = thread_count(threads), .on_compile = show_compiling()};
  options.specialise_after = specialise_after.value_or(options.specialise_after);
  return gpu::cuda_device(options);
}

std::vector<std::string> describe_devices() {
  std::vector<std::string> devices{DeviceFlags().open().description()};
  try {
    for (const std::string& description : gpu::cuda_devices()) devices.push_back(description);
  } catch (const Error& reason) {
    devices.push_back(std::string("cuda: ") + reason.what());
  }
  return devices;
}

}  // namespace tanml::apps
