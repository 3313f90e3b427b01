#pragma once

#include <memory>
#include <vector>

#include "cpu/threads/work_plan.hpp"

namespace tanml::autodiff::detail::cpu {

#ifdef TANML_XBYAK
constexpr bool can_generate_code = true;
#else
constexpr bool can_generate_code = false;
#endif

/// Keeps generated kernels in memory.
using MachineCode = std::shared_ptr<const void>;

/// Replaces steps by AVX-512 code for their own sizes and addresses, which gives the same bits. Neighbours
/// become one step; if they are to be `timed`, only maps that share a loop do. Where the system allows no new
/// code, the routines stay as they are.
MachineCode generate_code(std::vector<Routine>& routines, Precision precision, bool timed);

}  // namespace tanml::autodiff::detail::cpu
