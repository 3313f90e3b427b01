// Device memory. It starts as NaN, and has a guard on either side.
#include <algorithm>
#include <cstring>
#include <map>
#include <vector>

#include "cuda_emulator/state.hpp"

using namespace tanml::emulator;

namespace {

struct Allocation {
  std::vector<std::byte> block;
  std::span<std::byte> usable;
};

std::map<CUdeviceptr, Allocation> allocations;

std::size_t free_bytes() {
  std::size_t bytes = controls().memory_bytes;
  for (const auto& entry : allocations) bytes -= entry.second.usable.size();
  return bytes;
}

std::span<std::byte> from_address(CUdeviceptr address, std::size_t bytes) {
  const auto next = allocations.upper_bound(address);
  require(next != allocations.begin(), "an address is in device memory");
  const auto& [start, allocation] = *std::prev(next);
  require(address - start + bytes <= allocation.usable.size(), "an access stays within its allocation");
  return allocation.usable.subspan(address - start);
}

}  // namespace

std::span<std::byte> tanml::emulator::device_memory(const void* address, std::size_t bytes) {
  return from_address(reinterpret_cast<CUdeviceptr>(address), bytes);
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  if (bytes > free_bytes()) return CUDA_ERROR_OUT_OF_MEMORY;
  return in_context(__func__, [&] {
    require_no_capture();
    require(bytes > 0, "an allocation is not empty");
    std::vector<std::byte> block(bytes + 3 * guard_bytes, poison);
    void* start = block.data() + guard_bytes;
    std::size_t room = bytes + guard_bytes;
    const std::span usable(static_cast<std::byte*>(std::align(256, bytes, start, room)), bytes);
    if (!controls().computes) std::ranges::fill(usable, std::byte{});
    *address = reinterpret_cast<CUdeviceptr>(usable.data());
    allocations[*address] = {std::move(block), usable};
    ++controls().live_handles;
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return in_context(__func__, [&] {
    require_no_capture();
    finish_all_streams();
    const std::span<std::byte> usable = allocations.at(address).usable;
    for (const std::byte* guard : {usable.data() - guard_bytes, usable.data() + usable.size()}) {
      require(std::count(guard, guard + guard_bytes, poison) == guard_bytes,
              "nothing is written out of bounds");
    }
    allocations.erase(address);
    --controls().live_handles;
  });
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  return in_context(__func__, [&] {
    *free = free_bytes();
    *total = controls().memory_bytes;
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream stream) {
  return in_context(
      __func__, [&] { enqueue(stream, [=] { std::memset(from_address(to, bytes).data(), value, bytes); }); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return in_context(__func__, [&] {
    ++controls().copies;
    // The driver stages pageable memory before it returns.
    const auto* first = static_cast<const std::byte*>(from);
    enqueue(stream, [to, staged = std::vector(first, first + bytes)] {
      std::copy(staged.begin(), staged.end(), from_address(to, staged.size()).begin());
    });
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return in_context(__func__, [&] {
    ++controls().copies;
    enqueue(stream, [=] { std::memcpy(to, from_address(from, bytes).data(), bytes); });
  });
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
