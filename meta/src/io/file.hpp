#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

namespace tanml::meta::detail {

/// Throws with the path and the cause.
std::ifstream open_file(const std::filesystem::path& path);

/// Whatever goes wrong, and even if the machine stops, `path` has either its old contents or all of the new.
void replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace tanml::meta::detail
