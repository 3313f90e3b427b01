#pragma once

#include <filesystem>

namespace tanml::apps {

/// Throws if no file could be written at `path`: better found out before a long run than after it.
void check_writable(const std::filesystem::path& path);

/// Throws a UsageError if writing `output` would replace `other`, where "-" is standard input.
void check_distinct(const std::filesystem::path& output, const std::filesystem::path& other);

}  // namespace tanml::apps
