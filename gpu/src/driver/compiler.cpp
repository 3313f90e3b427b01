#include "driver/compiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace tanml::gpu::detail {

Compiler::Compiler(const std::string& library, int architecture) : nvrtc_(library) {
  int count = 0;
  nvrtc_.count_architectures(&count);
  std::vector<int> known(count);
  nvrtc_.get_architectures(known.data());
  const auto newer = std::upper_bound(known.begin(), known.end(), architecture);
  if (newer == known.begin()) {
    throw Error(
        fmt::format("the GPU is sm_{}, but CUDA {} starts at sm_{}", architecture, cuda_major, known.at(0)));
  }
  const int target = *std::prev(newer);
  native_ = target == architecture;
  // Fused across instructions, a product would be rounded for one reader and not for another: x − max(x)
  // could miss 0. The kernels call fma where they mean it.
  options_ = {fmt::format("--gpu-architecture={}_{}", native_ ? "sm" : "compute", target), "--std=c++17",
              "--minimal", "--fmad=false"};
  int major = 0;
  int minor = 0;
  nvrtc_.version(&major, &minor);
  identity_ = fmt::format("NVRTC {}.{} {}\n", major, minor, fmt::join(options_, " "));
}

std::string Compiler::compile(const std::string& source) const {
  nvrtcProgram program = nullptr;
  nvrtc_.create(&program, source.c_str(), "plan.cu", 0, nullptr, nullptr);
  std::string image;
  nvrtc_.destroy.after([&] { image = build(program); }, &program);
  return image;
}

std::string Compiler::build(nvrtcProgram program) const {
  const auto fetch = [&](const auto& get_size, const auto& get_bytes) {
    std::size_t size = 0;
    get_size(program, &size);
    std::string bytes(size, '\0');
    get_bytes(program, bytes.data());
    return bytes;
  };
  std::vector<const char*> options(options_.size());
  std::ranges::transform(options_, options.begin(), [](const std::string& option) { return option.c_str(); });
  const nvrtcResult status =
      nvrtc_.compile.attempt(program, static_cast<int>(options.size()), options.data());
  if (status != NVRTC_SUCCESS) {
    throw Error(fmt::format("nvrtcCompileProgram failed: {}\n{}", nvrtc_.explain(status),
                            fetch(nvrtc_.log_size, nvrtc_.get_log).c_str()));
  }
  return native_ ? fetch(nvrtc_.cubin_size, nvrtc_.get_cubin) : fetch(nvrtc_.ptx_size, nvrtc_.get_ptx);
}

}  // namespace tanml::gpu::detail
