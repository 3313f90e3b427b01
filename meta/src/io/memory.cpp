#include "io/memory.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "tanml/autodiff/error.hpp"

namespace tanml::meta::detail {

std::size_t memory_limit() {
  std::size_t limit = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit allowed{}; getrlimit(resource, &allowed) == 0)
      limit = std::min<std::size_t>(limit, allowed.rlim_cur);
  }
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::size_t bytes = 0; std::ifstream(path) >> bytes) limit = std::min(limit, bytes);
  }
  return limit;
}

void check_memory(double bytes, std::string_view job, std::string_view remedy) {
  // Finding the limit costs more than a small job does.
  constexpr double always_fits = 1 << 20;
  if (bytes <= always_fits) return;
  const auto limit = static_cast<double>(memory_limit());
  if (bytes <= limit) return;
  throw Error(fmt::format("{} would need about {} of memory, but there is {}: {}", job, bytes_text(bytes),
                          bytes_text(limit), remedy));
}

std::string bytes_text(double bytes) {
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit + 1 < units.size(); bytes /= 1024) ++unit;
  return fmt::format("{:.1f} {}", bytes, units[unit]);
}

}  // namespace tanml::meta::detail
