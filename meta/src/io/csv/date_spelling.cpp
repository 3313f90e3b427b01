#include "io/csv/date_spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "io/csv/date_text.hpp"

namespace tanml::meta::detail {
namespace {

constexpr std::array date_spellings{
    "%Y-%m-%d",   "%Y/%m/%d",   "%d.%m.%Y",  "%-d.%-m.%Y", "%d.%m.%y",   "%d/%m/%Y",   "%m/%d/%Y",
    "%-d/%-m/%Y", "%-m/%-d/%Y", "%d/%m/%y",  "%m/%d/%y",   "%-d/%-m/%y", "%-m/%-d/%y", "%d-%m-%Y",
    "%m-%d-%Y",   "%d %b %Y",   "%-d %b %Y", "%-d %B %Y",  "%d-%b-%Y",   "%d-%b-%y",   "%-d-%b-%y",
    "%b %-d, %Y", "%B %-d, %Y", "%Y%m%d",    "%Y-%m",      "%Y/%m",      "%Y%m",       "%YM%m",
    "%m/%Y",      "%-m/%Y",     "%b-%y",     "%b %y",      "%b-%Y",      "%b %Y",      "%B %Y",
    "%Y %b",      "%Y-%b",      "%Y %B",     "%YQ%q",      "%Yq%q",      "%Y-Q%q",     "%Y Q%q",
    "Q%q %Y",     "Q%q-%Y",     "Q%q-%y",    "%YH%v",      "%Y-H%v",     "%Y H%v",     "%G-W%V",
    "%GW%V",      "%G W%V",     "%G-W%V-%u", "%H:%M",      "%H:%M:%S"};
constexpr std::array clock_spellings{"",          " %H:%M",     " %-H:%M",      " %H:%M:%S",   "T%H:%M",
                                     "T%H:%M:%S", "T%H:%M:%SZ", " %H:%M:%S%:z", "T%H:%M:%S%:z"};

std::string formatted(double seconds, int zone, std::string spelling) {
  const auto local = static_cast<std::time_t>(std::floor(seconds + zone));
  std::tm time{};
  gmtime_r(&local, &time);
  const auto replace = [&](std::string_view code, const std::string& text) {
    if (const std::size_t place = spelling.find(code); place != std::string::npos)
      spelling.replace(place, code.size(), text);
  };
  replace("%v", fmt::to_string(time.tm_mon / 6 + 1));
  replace("%q", fmt::to_string(time.tm_mon / 3 + 1));
  replace("%:z", fmt::format("{}{:02}:{:02}", zone < 0 ? '-' : '+', std::abs(zone) / 3600,
                             std::abs(zone) / 60 % 60));
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), spelling.c_str(), &time)};
}

}  // namespace

std::string find_spelling(std::span<const WrittenDate> dates) {
  for (const char* clock : clock_spellings) {
    for (const char* date : date_spellings) {
      std::string spelling = std::string(date) + clock;
      const auto fits = [&](const WrittenDate& own) {
        return formatted(own.seconds, own.zone, spelling) == own.text;
      };
      if (std::ranges::all_of(dates, fits)) return spelling;
    }
  }
  return "";
}

std::string spelled_date(double seconds, int zone, const std::string& spelling) {
  const std::string text = formatted(seconds, zone, spelling);
  const bool exact = std::ranges::count(read_date(text).under, seconds) > 0 || read_period(text) == seconds;
  return exact ? text : date_text(seconds, zone);
}

}  // namespace tanml::meta::detail
