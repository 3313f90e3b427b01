#include "driver/api.hpp"

#include <fmt/format.h>

namespace tanml::gpu::detail {

std::string Driver::explain(int status) const {
  const char* name = nullptr;
  const char* meaning = nullptr;
  const auto result = static_cast<CUresult>(status);
  if (find<decltype(cuGetErrorName)>("cuGetErrorName")(result, &name) != CUDA_SUCCESS ||
      find<decltype(cuGetErrorString)>("cuGetErrorString")(result, &meaning) != CUDA_SUCCESS) {
    return fmt::format("CUDA error {}", status);
  }
  return fmt::format("{} ({})", meaning, name);
}

std::string Cublas::explain(int status) const {
  const auto result = static_cast<cublasStatus_t>(status);
  return fmt::format("{} ({})", find<decltype(cublasGetStatusString)>("cublasGetStatusString")(result),
                     find<decltype(cublasGetStatusName)>("cublasGetStatusName")(result));
}

Nvrtc::Nvrtc(const std::string& name) : Library(name, "the CUDA toolkit's NVRTC") {
  // NVRTC opens this file by name as it compiles, without looking in its own folder.
  int major = 0;
  int minor = 0;
  version(&major, &minor);
  load_neighbour(fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
}

std::string Nvrtc::explain(int status) const {
  return find<decltype(nvrtcGetErrorString)>("nvrtcGetErrorString")(static_cast<nvrtcResult>(status));
}

}  // namespace tanml::gpu::detail
