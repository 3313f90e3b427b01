#include "common/output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "common/command.hpp"

namespace tanml::apps {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) { return fs::weakly_canonical(fs::absolute(path)); }

}  // namespace

void check_writable(const fs::path& path) {
  const auto refusal = [&](std::string_view cause) {
    return Error(fmt::format("cannot write {}: {}", path.string(), cause));
  };
  if (fs::is_directory(path)) throw refusal("it is a folder");
  // A file is replaced by renaming a new one, so it is its folder that has to allow writing.
  const fs::path needed = fs::is_other(path) ? path : resolved(path).parent_path() / ".";
  if (access(needed.c_str(), W_OK) != 0) throw refusal(std::generic_category().message(errno));
}

void check_distinct(const fs::path& output, const fs::path& other) {
  std::error_code absent;
  const bool same = other == "-" ? fs::equivalent(output, "/dev/stdin", absent)
                                 : !fs::is_other(other) && resolved(output) == resolved(other);
  if (!same || fs::is_other(output)) return;
  throw UsageError(fmt::format("writing {} would replace {}: choose another name", output.string(),
                               other == "-" ? "the file on standard input" : other.string()));
}

}  // namespace tanml::apps
