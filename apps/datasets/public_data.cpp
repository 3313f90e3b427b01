#include "datasets/public_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>

namespace tanml::apps {
namespace {

namespace fs = std::filesystem;

/// As either archive, and unpacked.
std::array<std::string_view, 3> names_of(const PublicData& data) {
  return {data.archive, data.upstream, data.upstream.substr(0, data.upstream.find('.'))};
}

std::optional<fs::path> find_in(const fs::path& folder, const PublicData& data) {
  for (const std::string_view name : names_of(data)) {
    if (fs::exists(folder / name)) return folder / name;
  }
  return std::nullopt;
}

bool is_named_as_public_data(const fs::path& path) {
  const std::string name = (path.has_filename() ? path : path.parent_path()).filename().string();
  for (const PublicData& data : {physionet_set_a, omniglot_small1, omniglot_small2, omniglot_evaluation}) {
    if (std::ranges::count(names_of(data), name) > 0) return true;
  }
  return false;
}

fs::path locate(const fs::path& path, const PublicData& data) {
  if (!fs::exists(path)) throw Error(fmt::format("there is no {}", path.string()));
  if (const auto inside = find_in(path, data)) return *inside;
  // Omniglot has three parts, so only a name can say which one this is.
  if (data.archive == physionet_set_a.archive) return path;
  const fs::path folder = is_named_as_public_data(path) ? fs::canonical(path).parent_path() : path;
  if (const auto beside = find_in(folder, data)) return *beside;
  throw Error(fmt::format("there is no {}", (folder / data.archive).string()));
}

}  // namespace

void add_data_option(Command& command, std::string& path) {
  const char* const from_environment = std::getenv("TANML_DATA");
  path = from_environment != nullptr ? from_environment : "data";
  command.option("--data", path, "An archive, its unpacked folder, or the folder that holds them")
      .value_name("PATH");
}

void read_public_data(const fs::path& path, const PublicData& data,
                      const std::function<void(const fs::path&)>& read) {
  try {
    read(locate(path, data));
  } catch (const Error& error) {
    throw Error(
        fmt::format("{}\nRun 'scripts/fetch-data FOLDER' for a new copy of {}, and give --data FOLDER.",
                    error.what(), data.archive));
  }
}

}  // namespace tanml::apps
