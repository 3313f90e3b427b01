#include "driver/hardware.hpp"

#include <fmt/format.h>

#include <array>

namespace tanml::gpu::detail {
namespace {

Hardware inspect(const Driver& driver, int index) {
  Hardware gpu;
  driver.get_device(&gpu.device, index);
  std::array<char, 256> name{};
  driver.device_name(name.data(), name.size() - 1, gpu.device);
  gpu.name = name.data();
  driver.device_memory(&gpu.memory_bytes, gpu.device);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    driver.device_attribute(&value, which, gpu.device);
    return value;
  };
  gpu.architecture = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                     attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  gpu.multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  gpu.shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  gpu.reads_host_pages = attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES) != 0;
  return gpu;
}

}  // namespace

std::string Hardware::description() const {
  return fmt::format("cuda ({}, sm_{}, {:.0f} GiB)", name, architecture,
                     static_cast<double>(memory_bytes) / (1 << 30));
}

std::vector<Hardware> find_gpus(const Driver& driver) {
  driver.initialise(0);
  int version = 0;
  driver.version(&version);
  if (version / 1000 < cuda_major) {
    throw Error(fmt::format("the NVIDIA driver supports CUDA {}.{}, but this build needs CUDA {}",
                            version / 1000, version % 1000 / 10, cuda_major));
  }
  int count = 0;
  driver.count_devices(&count);
  if (count == 0) throw Error("the NVIDIA driver finds no GPU");
  std::vector<Hardware> gpus;
  gpus.reserve(count);
  for (int index = 0; index < count; ++index) gpus.push_back(inspect(driver, index));
  return gpus;
}

}  // namespace tanml::gpu::detail
