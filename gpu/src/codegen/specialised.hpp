// Kernels for one plan, in whose source all sizes and strides are constants.
#pragma once

#include <string>
#include <vector>

#include "launch/phases.hpp"

namespace tanml::gpu::detail {

/// The source of some kernels, to be compiled together. Each takes the plan's working memory, twice, and then
/// the arrays of its launch's usage.
struct Unit {
  std::string source;
  std::vector<std::size_t> phases{};  ///< Their places in Code::phases.
};

bool can_specialise(const Code& code, const Tuning& tuning);

std::vector<Unit> specialise(const Code& code, const Tuning& tuning);

std::string kernel_name(const Phase& phase);

}  // namespace tanml::gpu::detail
