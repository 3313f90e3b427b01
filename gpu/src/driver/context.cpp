#include "driver/context.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace tanml::gpu::detail {
namespace {

std::string in_mebibytes(std::size_t bytes) {
  return fmt::format("{:.1f} MiB", static_cast<double>(bytes) / (1 << 20));
}

}  // namespace

Context::Context(const std::string& library, std::size_t index) : driver_(library) {
  const std::vector<Hardware> gpus = find_gpus(driver_);
  if (index >= gpus.size()) throw Error(fmt::format("index is {}, but must be below {}", index, gpus.size()));
  hardware_ = gpus[index];
  driver_.retain_context(&context_, hardware_.device);
}

Context::~Context() {
  // No later call could report a failure, and no result depends on it.
  std::ignore = driver_.release_context.attempt(hardware_.device);
}

void Context::use(const std::function<void()>& work) {
  const std::lock_guard lock(mutex_);
  if (unreported_) std::rethrow_exception(std::exchange(unreported_, nullptr));
  driver_.push_context(context_);
  CUcontext popped = nullptr;
  driver_.pop_context.after(work, &popped);
}

void Context::use_quietly(const std::function<void()>& work) noexcept {
  const std::lock_guard lock(mutex_);
  std::exception_ptr first = std::exchange(unreported_, nullptr);
  try {
    use(work);
  } catch (...) {
    if (!first) first = std::current_exception();
  }
  unreported_ = first;
}

Owned<std::byte*> Context::allocate(std::size_t bytes, std::string_view purpose) {
  CUdeviceptr address = 0;
  // The driver refuses to allocate nothing.
  const CUresult status = driver_.allocate.attempt(&address, std::max<std::size_t>(bytes, 1));
  if (status == CUDA_ERROR_OUT_OF_MEMORY) {
    std::size_t free = 0;
    std::size_t total = 0;
    driver_.memory_left(&free, &total);
    throw OutOfMemory(fmt::format("out of GPU memory: {} needs {}, but {} of {} are free", purpose,
                                  in_mebibytes(bytes), in_mebibytes(free), in_mebibytes(total)));
  }
  driver_.allocate.check(status);
  return {reinterpret_cast<std::byte*>(address),  // NOLINT(performance-no-int-to-ptr)
          [this](std::byte* owned) { use_quietly([&] { driver_.free(as_number(owned)); }); }};
}

}  // namespace tanml::gpu::detail
