// The back end for NVIDIA GPUs.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tanml/autodiff/device.hpp"

namespace tanml::gpu {

struct CudaOptions {
  /// Which GPU, counting from 0 among those that CUDA_VISIBLE_DEVICES leaves.
  std::size_t index = 0;
  /// Lets large float32 products round their factors to 10 bits of mantissa, for the tensor cores.
  bool allow_tf32 = false;
  /// The host's threads, for compiling and for Device::run_jobs; 0 takes autodiff::default_threads().
  std::size_t threads = 0;
  /// A plan is interpreted for up to this many replays. Then it gets kernels of its own, which take seconds
  /// to compile and run faster. This never changes a result.
  std::size_t specialise_after = 10'000;
  /// Where compiled kernels are kept; an empty path keeps none. By default $TANML_CACHE_DIR, or else tanml in
  /// $XDG_CACHE_HOME or
  /// ~/.cache.
  std::optional<std::filesystem::path> cache_folder{};
  /// Called as compiling begins, and as each of its parts ends. It may be called from any thread.
  std::function<void(std::size_t done, std::size_t parts)> on_compile{};
};

/// Throws, with the reason, unless there is such a GPU and this build can use it.
autodiff::Device cuda_device(const CudaOptions& options = {});

/// A description of each GPU, in order of index. Throws, with the reason, if there is none.
std::vector<std::string> cuda_devices();

}  // namespace tanml::gpu
