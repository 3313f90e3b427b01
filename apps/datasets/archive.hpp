#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace tanml::apps {

struct ArchiveLimits {
  /// Folders and links count too.
  std::size_t entries = 100'000;
  std::size_t file_bytes = std::size_t{16} << 20;
  std::size_t total_bytes = std::size_t{1} << 30;
};

/// Both get a file's path within the source.
struct FileVisitor {
  /// `start` is the file's first few bytes. The rest of an unwanted file is not read, and may be of any size.
  std::function<bool(const std::filesystem::path& name, std::string_view start)> wants;
  std::function<void(const std::filesystem::path& name, std::string_view contents)> visit;
};

/// Visits the plain files of a tar or zip archive, or of the folder that it was unpacked to, in no particular
/// order. Nothing is written to disk. It follows a folder's links, but not an archive's. Returns the names of
/// the files and links that it passed over.
std::vector<std::string> for_each_file(const std::filesystem::path& source, const FileVisitor& visitor,
                                       const ArchiveLimits& limits = {});

}  // namespace tanml::apps
