// The calendar, for times in seconds since the start of 1970.
#pragma once

#include <array>
#include <chrono>
#include <cmath>

namespace tanml::meta::detail {

inline constexpr double seconds_per_day = 86'400;

inline constexpr std::array weekday_names{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};

inline std::chrono::sys_days day_of(double seconds) {
  return std::chrono::sys_days(std::chrono::days(std::lround(std::floor(seconds / seconds_per_day))));
}
inline std::chrono::year_month_day date_of(double seconds) { return day_of(seconds); }
inline double start_of(std::chrono::sys_days day) {
  return static_cast<double>(day.time_since_epoch().count()) * seconds_per_day;
}

/// The seconds since midnight.
inline double clock_of(double seconds) { return seconds - start_of(day_of(seconds)); }
/// 0 for Monday.
inline int weekday_of(double seconds) {
  return static_cast<int>(std::chrono::weekday(day_of(seconds)).iso_encoding()) - 1;
}
inline int month_day_of(double seconds) {
  return static_cast<int>(static_cast<unsigned>(date_of(seconds).day()));
}

/// Counted from January of the year 0.
inline int month_of(double seconds) {
  const std::chrono::year_month_day date = date_of(seconds);
  return 12 * static_cast<int>(date.year()) + static_cast<int>(static_cast<unsigned>(date.month())) - 1;
}
inline double start_of_month(int month) {
  return start_of(std::chrono::year(month / 12) / (month % 12 + 1) / 1);
}

}  // namespace tanml::meta::detail
