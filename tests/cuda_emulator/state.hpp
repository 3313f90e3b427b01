// What the parts of the emulator share.
#pragma once

#include <cuda.h>

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>

#include "cuda_emulator/controls.hpp"

namespace tanml::emulator {

/// Fills memory that has not been written, and the guards around it. It makes a NaN in both precisions.
constexpr std::byte poison{0xff};
constexpr std::size_t guard_bytes = 256;

Controls& controls();

void require(bool condition, std::string_view rule);

/// Counts a call, and says whether it is the one to fail.
bool must_fail(const char* function);

/// Several threads may compile at once.
std::recursive_mutex& call_mutex();

/// The body of a function of the interface. `work` is skipped if the call is to fail.
template <class Status>
Status call(const char* function, Status failure, const std::function<void()>& work) {
  const std::lock_guard lock(call_mutex());
  if (must_fail(function)) return failure;
  work();
  return Status{};
}

/// The same, for a driver function that needs a current context.
CUresult in_context(const char* function, const std::function<void()>& work);
void require_context();

/// Keeps a handle's object until it is destroyed.
void adopt(std::shared_ptr<void> object);
void destroy(void* handle);

template <class T>
T* create(T value = {}) {
  const auto object = std::make_shared<T>(std::move(value));
  adopt(object);
  return object.get();
}

/// The rest of the allocation from an address on. Throws unless that is at least `bytes` long.
std::span<std::byte> device_memory(const void* address, std::size_t bytes);

/// The work waits until something needs its result, so that a missing wait gives a wrong one.
void enqueue(CUstream stream, std::function<void()> work);
bool is_capturing(CUstream stream);
void require_no_capture();
void finish_all_streams();

}  // namespace tanml::emulator
