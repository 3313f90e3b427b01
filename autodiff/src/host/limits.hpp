#pragma once

#include <cstddef>

#include "host/cgroups.hpp"

namespace tanml::autodiff::detail {

struct HostCores {
  std::size_t online;
  /// In the affinity mask of this process.
  std::size_t own;
};

/// The cores that one of so many processes of a job can keep busy. A launcher may have narrowed the mask to
/// that share already, so it is the job's cores that are divided.
std::size_t share_of_cores(HostCores cores, const Cgroups& groups, std::size_t processes);

}  // namespace tanml::autodiff::detail
