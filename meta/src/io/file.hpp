#pragma once

#include <filesystem>
#include <fstream>

#include "tanml/meta/io.hpp"

namespace tanml::meta::detail {

/// Throws with the path and the cause.
std::ifstream open_file(const std::filesystem::path& path);

using meta::replace_file;

}  // namespace tanml::meta::detail
