#pragma once

#include <memory>
#include <vector>

#include "cpu/memory.hpp"

namespace tanml::autodiff::detail::cpu {

/// The arrays that a program assigns.
std::vector<HostArray*> assigned_arrays(const Program& program);

/// Those that it reads, and does not assign.
std::vector<HostArray*> source_arrays(const Program& program);

/// Replays `rest`, after one run of `prologue` if any of `sources` has changed since the last.
std::unique_ptr<Executable> with_prologue(std::unique_ptr<Executable> prologue,
                                          std::vector<HostArray*> sources, std::unique_ptr<Executable> rest);

}  // namespace tanml::autodiff::detail::cpu
