#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

namespace tanml::autodiff::detail {

/// What Linux's control groups, of version 1 or 2, allow this process. Each limit is the least of its own
/// group's and those of the groups above, or SIZE_MAX if there is none.
class Cgroups {
 public:
  /// `root` is the folder that holds proc/ and sys/.
  explicit Cgroups(const std::filesystem::path& root = "/");

  std::size_t memory_bytes() const;
  /// The lesser of the CPU quota, rounded up to whole cores, and the size of the cpuset.
  std::size_t cores() const;

 private:
  /// For each controller, the folders of the process's group and of those above it that can be seen.
  std::vector<std::filesystem::path> memory_;
  std::vector<std::filesystem::path> cpu_;
  std::vector<std::filesystem::path> cpuset_;
};

}  // namespace tanml::autodiff::detail
