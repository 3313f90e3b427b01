#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace tanml::gpu::detail {

/// Values by key, in a folder that any number of processes may share. An entry that is damaged counts as
/// missing, and so does all of a folder that cannot be written.
class DiskCache {
 public:
  /// With an empty path it keeps nothing. Past `most_bytes`, the entries that were used longest ago go.
  explicit DiskCache(std::filesystem::path folder, std::uintmax_t most_bytes = 256 << 20)
      : folder_(std::move(folder)), most_bytes_(most_bytes) {}

  std::optional<std::string> find(std::string_view key) const;
  void keep(std::string_view key, std::string_view value) const;

 private:
  std::filesystem::path path_of(std::string_view key) const;
  void trim() const;

  std::filesystem::path folder_;
  std::uintmax_t most_bytes_;
};

}  // namespace tanml::gpu::detail
