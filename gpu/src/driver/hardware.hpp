// Finding the GPUs of this machine.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "driver/api.hpp"

namespace tanml::gpu::detail {

struct Hardware {
  CUdevice device = 0;
  std::string name{};
  int architecture = 0;  ///< 90 for sm_90.
  std::size_t memory_bytes = 0;
  std::size_t multiprocessors = 0;
  std::size_t shared_bytes = 0;   ///< The most shared memory that one block can ask for.
  bool reads_host_pages = false;  ///< Whether it can reach any of the host's memory, as a Grace Hopper can.

  /// For example "cuda (NVIDIA H100 80GB HBM3, sm_90, 79 GiB)".
  std::string description() const;
};

/// Starts the driver. Throws if it is too old or finds no GPU.
std::vector<Hardware> find_gpus(const Driver& driver);

}  // namespace tanml::gpu::detail
