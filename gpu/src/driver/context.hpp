// A hold on one GPU, and the ownership of what is made on it.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <type_traits>

#include "driver/hardware.hpp"

namespace tanml::gpu::detail {

/// A handle, which is a pointer, that is released with its owner.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::function<void(Handle)>>;

/// A GPU's primary context, which cuBLAS and any other CUDA code in the process share.
/// It must outlive all that it owns.
class Context {
 public:
  Context(const std::string& library, std::size_t index);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  const Driver& driver() const { return driver_; }
  const Hardware& hardware() const { return hardware_; }

  /// Does `work` with the context current and other threads kept out. All calls to the GPU go through here.
  void use(const std::function<void()>& work);
  /// The same for a destructor, which cannot throw: a failure is thrown by the next `use`.
  void use_quietly(const std::function<void()>& work) noexcept;

  template <class Handle, class Status>
  Owned<Handle> own(Handle handle, const Function<Status(Handle)>& release) {
    return {handle, [this, &release](Handle owned) { use_quietly([&] { release(owned); }); }};
  }

  /// Owns the handle that `create` leaves in its first argument.
  template <class Handle, class Status, class Create, class... Arguments>
  Owned<Handle> make(const Create& create, const Function<Status(Handle)>& release, Arguments... arguments) {
    Handle handle = nullptr;
    create(&handle, arguments...);
    return own(handle, release);
  }

  /// If the GPU is full, the error names the size and says that `purpose` needs it.
  Owned<std::byte*> allocate(std::size_t bytes, std::string_view purpose);

 private:
  Driver driver_;
  Hardware hardware_;
  CUcontext context_ = nullptr;
  std::recursive_mutex mutex_;
  std::exception_ptr unreported_;
};

/// cuBLAS and kernels take a place in the GPU's memory as a pointer, and the driver as a number.
inline CUdeviceptr as_number(const std::byte* address) { return reinterpret_cast<CUdeviceptr>(address); }

}  // namespace tanml::gpu::detail
