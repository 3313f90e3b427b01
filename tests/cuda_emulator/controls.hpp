// The emulator is a shared library with the interface of the CUDA driver, cuBLAS and NVRTC. It runs kernels
// and products on the host, and throws std::logic_error at any use that NVIDIA's documentation forbids.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace tanml::emulator {

struct Controls {
  // ---- What a test sets: by default, one H100 ----
  int gpus = 1;
  int architecture = 90;
  int driver_version = 13000;
  std::size_t memory_bytes = std::size_t{80} << 30;
  /// The call with this number, counting from 1, fails.
  std::size_t failing_call = 0;
  /// If not, kernels and products do nothing and memory starts as zeros, which is quick for counting what a
  /// large job asks of the GPU.
  bool computes = true;

  // ---- What it can look at ----
  std::size_t calls = 0;
  std::string failed_function{};
  std::size_t live_handles = 0;  ///< Allocations included.
  std::size_t kernel_launches = 0;
  std::size_t graph_launches = 0;
  std::size_t copies = 0;
  std::size_t synchronisations = 0;
  std::size_t plans = 0;  ///< Each looks up the interpreter once, or each of its own kernels.
  std::size_t products = 0;
  std::size_t batched_products = 0;
  std::size_t tf32_products = 0;
  std::string architecture_option{};
  std::vector<std::string> sources{};
};

}  // namespace tanml::emulator

extern "C" tanml::emulator::Controls* tanml_emulator_controls();
