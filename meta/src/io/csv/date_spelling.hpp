// Writing further dates as a file wrote its own. A spelling is a format for strftime, with %q for the
// quarter and %v for the half-year.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tanml::meta::detail {

struct WrittenDate {
  std::string_view text;
  double seconds = 0;
  int zone = 0;
};

/// The one that gives each date its text, or else nothing.
std::string find_spelling(std::span<const WrittenDate> dates);

/// In ISO 8601 instead, if the spelling would lose some of it.
std::string spelled_date(double seconds, int zone, const std::string& spelling);

}  // namespace tanml::meta::detail
