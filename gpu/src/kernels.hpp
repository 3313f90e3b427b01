// The two ways to give a plan's phases their kernels. They compute the same bits.
#pragma once

#include <vector>

#include "codegen/interpreted.hpp"
#include "gpu.hpp"

namespace tanml::gpu::detail {

struct Kernels {
  struct Call {
    CUfunction function = nullptr;
    std::vector<std::byte*> arguments{};
  };

  /// For each phase.
  std::vector<Call> calls{};
  // What the calls need.
  Owned<std::byte*> tables{};
  std::vector<Owned<CUmodule>> modules{};
};

/// Every plan shares one kernel, so there is nothing to compile but that.
Kernels interpreted_kernels(Gpu& gpu, const Code& code, const Addresses& addresses, const Tuning& tuning);

/// They are quicker, once compiled.
Kernels specialised_kernels(Gpu& gpu, const Code& code, const Addresses& addresses, const Tuning& tuning);

}  // namespace tanml::gpu::detail
