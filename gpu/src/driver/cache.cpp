#include "driver/cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>
#include <tuple>
#include <vector>

namespace tanml::gpu::detail {
namespace {

namespace fs = std::filesystem;

/// Only files with this ending are ever removed.
constexpr std::string_view suffix = ".tanml-kernels";

std::string hash_of(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

/// An entry is this and then the value. With the whole key in it, two keys that share a file name cannot be
/// confused.
std::string heading(std::string_view key, std::string_view value) {
  return fmt::format("{} {:016x}\n{}", hash_of(value), key.size(), key);
}

}  // namespace

fs::path DiskCache::path_of(std::string_view key) const { return folder_ / hash_of(key).append(suffix); }

std::optional<std::string> DiskCache::find(std::string_view key) const {
  std::error_code ignored;
  const fs::path path = path_of(key);
  if (folder_.empty() || !fs::is_regular_file(path, ignored)) return std::nullopt;
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string entry = contents.str();
  std::string value = entry.substr(std::min(heading(key, {}).size(), entry.size()));
  if (!entry.starts_with(heading(key, value))) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return value;
}

void DiskCache::keep(std::string_view key, std::string_view value) const {
  if (folder_.empty()) return;
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  // Others see the entry whole or not at all. Nothing is synced: `find` checks what a power cut has left.
  const fs::path draft = folder_ / fmt::format("draft-{:08x}{}", std::random_device{}(), suffix);
  std::ofstream file(draft, std::ios::binary);
  file << heading(key, value) << value;
  file.close();
  if (file) fs::rename(draft, path_of(key), ignored);
  fs::remove(draft, ignored);
  trim();
}

void DiskCache::trim() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  std::error_code failure;
  for (fs::directory_iterator entry(folder_, failure); !failure && entry != fs::directory_iterator();
       entry.increment(failure)) {
    std::error_code gone;
    const std::uintmax_t bytes = entry->file_size(gone);
    if (!gone && entry->path().extension() == suffix)
      entries.emplace_back(entry->last_write_time(gone), bytes, entry->path());
  }
  std::ranges::sort(entries, std::greater());
  std::uintmax_t total = 0;
  for (const auto& [used, bytes, path] : entries) {
    if ((total += bytes) > most_bytes_) fs::remove(path, failure);
  }
}

}  // namespace tanml::gpu::detail
