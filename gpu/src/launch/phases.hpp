// From a program to the launches that run it. Nothing here needs a GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/launch.hpp"
#include "mapping/gemm.hpp"

namespace tanml::gpu::detail {

/// Its kernel and its products are independent of each other, and all earlier phases must be complete.
struct Phase {
  std::size_t number = 0;
  std::optional<Launch> launch{};
  std::vector<Gemm> products{};
};

struct Code {
  Program program;
  std::vector<Phase> phases{};
  std::size_t working_size = 0;  ///< In scalars.
};

Code plan_phases(Program scheduled, const Tuning& tuning);

/// The program's listing, then the launches. `microseconds`, if given, has an entry for each phase.
std::string listing(const Code& code, const std::vector<double>& microseconds = {});

}  // namespace tanml::gpu::detail
