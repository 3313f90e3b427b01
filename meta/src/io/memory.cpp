#include "io/memory.hpp"

#include <fmt/format.h>

#include <array>

#include "tanml/autodiff/error.hpp"

namespace tanml::meta::detail {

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
