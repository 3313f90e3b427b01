// From a computation to CUDA source and the launches that run it. Nothing here needs a GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codegen/kernel.hpp"
#include "mapping/gemm.hpp"
#include "mapping/layout.hpp"

namespace tanml::gpu::detail {

/// Its kernel and its products are independent of each other, and all earlier phases must be complete.
struct Phase {
  std::size_t number = 0;
  std::optional<Kernel> kernel{};
  std::vector<Gemm> products{};
};

struct Code {
  Program program;
  std::string source{};
  std::vector<Phase> phases{};
  std::size_t spill_size = 0;  ///< In scalars, for the neediest kernel.
};

Code generate(const Computation& computation, Precision precision, const Tuning& tuning);

/// The program's listing, then the launches. `microseconds`, if given, has an entry for each phase.
std::string listing(const Code& code, const std::vector<double>& microseconds = {});

}  // namespace tanml::gpu::detail
