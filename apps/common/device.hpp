// The one place where programs choose a device.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "common/command.hpp"
#include "tanml/autodiff/device.hpp"

namespace tanml::apps {

/// Adds --threads, as every program that computes has it. `threads` is left 0 unless it is given.
void add_threads_flag(Command& command, std::size_t& threads);
/// The threads to use, given what that flag says. For 0 it is this process's share of the cores.
std::size_t thread_count(std::size_t flag);

/// What --device and --threads say.
struct DeviceFlags {
  std::string name = "cpu";
  std::size_t threads = 0;
  /// As in gpu::CudaOptions. It has no flag.
  std::optional<std::size_t> specialise_after{};

  void add_to(Command& command);
  autodiff::Device open() const;
};

/// A description of each device of this machine. In place of the GPUs it may give the reason why there are
/// none.
std::vector<std::string> describe_devices();

}  // namespace tanml::apps
