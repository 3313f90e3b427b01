#pragma once

#include <memory>
#include <vector>

#include "cpu/memory.hpp"

namespace tanml::autodiff::detail::cpu {

/// The arrays that a program assigns.
std::vector<HostArray*> assigned_arrays(const Program& program);

/// Replays `rest`, after one run of `prologue` if any array that this reads has changed since the last.
/// `program` is the prologue's.
std::unique_ptr<Executable> with_prologue(const Program& program, std::unique_ptr<Executable> prologue,
                                          std::unique_ptr<Executable> rest);

}  // namespace tanml::autodiff::detail::cpu
