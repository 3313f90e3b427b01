// CUDA source, compiled for the host.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "cuda_emulator/thread.hpp"

namespace tanml::emulator {

struct HostKernel {
  /// Runs it as the thread `*running`.
  void (*start)(void* const* arguments) = nullptr;
  Thread** running = nullptr;
  std::span<std::byte> shared{};
  unsigned most_threads = 0;
  /// For each parameter, whether the kernel promises that what it reads through it does not change.
  std::vector<bool> restricted{};
};

/// The kernels by name, without their code.
std::map<std::string, HostKernel> find_kernels(const std::string& source);

/// The same with it. A source is compiled once and then stays loaded.
const std::map<std::string, HostKernel>& compile_for_host(const std::string& source);

}  // namespace tanml::emulator
