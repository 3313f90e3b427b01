#include "io/csv/date_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <optional>

#include "io/text.hpp"

namespace tanml::meta::detail {
namespace {

constexpr std::array<std::string_view, 12> month_names{"january",   "february", "march",    "april",
                                                       "may",       "june",     "july",     "august",
                                                       "september", "october",  "november", "december"};

/// Removes a run of `fewest` to `most` digits from the start of `text`, and returns its value.
std::optional<int> take_digits(std::string_view& text, std::size_t fewest, std::size_t most) {
  const std::size_t count = count_leading_digits(text);
  if (count < fewest || count > most) return std::nullopt;
  int value = 0;
  std::from_chars(text.data(), text.data() + count, value);
  text.remove_prefix(count);
  return value;
}

/// Two digits stand for 1969 to 2068, as in POSIX.
std::optional<int> take_year(std::string_view& text) {
  const std::optional<int> year = take_digits(text, 2, 2);
  return year ? *year + (*year < 69 ? 2000 : 1900) : take_digits(text, 4, 4);
}

/// An English name, or three letters or more of it.
std::optional<int> take_month_name(std::string_view& text) {
  std::size_t length = 0;
  while (length < text.size() && is_ascii_letter(text[length])) ++length;
  for (int month = 0; length >= 3 && month < 12; ++month) {
    if (!month_names[month].starts_with(text.substr(0, length))) continue;
    text.remove_prefix(length);
    return month + 1;
  }
  return std::nullopt;
}

void skip_any_of(std::string_view marks, std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(marks), text.size()));
}

std::optional<double> midnight(std::optional<int> year, std::optional<int> month, std::optional<int> day) {
  if (!year || !month || !day) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(*year) / std::min(*month, 13) / *day;
  return date.ok() ? std::optional(start_of(date)) : std::nullopt;
}

/// "Jan 31, 2024" or "Jan 2024", after the month.
Readings take_date_after_month(int month, std::string_view& text) {
  skip_any_of(" -.", text);
  if (const std::optional<int> year = take_digits(text, 4, 4))
    return Readings::always(midnight(year, month, 1));
  const std::optional<int> day = take_digits(text, 1, 2);
  skip_any_of(" -,", text);
  return Readings::always(midnight(take_year(text), month, day));
}

/// "2024-01-31" or "2024-01", after the year.
Readings take_date_after_year(int year, std::string_view& text) {
  const std::string_view mark = text.substr(0, 1);
  if (mark != "-" && mark != "/" && mark != ".") return {};
  text.remove_prefix(1);
  std::optional<int> month = take_digits(text, 1, 2);
  if (!month) month = take_month_name(text);
  if (text.empty() && mark != ".") return Readings::always(midnight(year, month, 1));
  return take_prefix(text, mark) ? Readings::always(midnight(year, month, take_digits(text, 1, 2)))
                                 : Readings{};
}

/// "31 Jan 2024", "31.01.2024", "31/01/24" or "1/31/24", after the first number.
Readings take_date_before_year(int first, std::string_view& text) {
  const std::string_view mark = text.substr(0, 1);
  skip_any_of(" -/.", text);
  if (const std::optional<int> month = take_month_name(text)) {
    skip_any_of(" -/.,", text);
    return Readings::always(midnight(take_year(text), month, first));
  }
  const std::optional<int> second = take_digits(text, 1, 2);
  if (mark == " " || !take_prefix(text, mark)) return {};
  // With hyphens, two digits could as well be the day of a date that starts with its year.
  const std::optional<int> year = mark == "-" ? take_digits(text, 4, 4) : take_year(text);
  if (mark == ".") return Readings::always(midnight(year, second, first));
  return {{midnight(year, second, first), midnight(year, first, second)}};
}

Readings take_date(std::string_view& text) {
  if (const std::optional<int> month = take_month_name(text)) return take_date_after_month(*month, text);
  if (const std::optional<int> year = take_digits(text, 4, 4)) return take_date_after_year(*year, text);
  if (const std::optional<int> first = take_digits(text, 1, 2)) return take_date_before_year(*first, text);
  return {};
}

/// The seconds by which a zone such as "Z" or "+05:30" is ahead of UTC.
std::optional<int> read_zone(std::string_view text) {
  if (!take_prefix(text, "z") && !take_prefix(text, "utc")) take_prefix(text, "gmt");
  if (text.empty()) return 0;
  const bool behind = take_prefix(text, "-");
  if (!behind && !take_prefix(text, "+")) return std::nullopt;
  std::optional<int> hours;
  std::optional<int> minutes = 0;
  if (const std::optional<int> both = take_digits(text, 4, 4)) {
    hours = *both / 100;
    minutes = *both % 100;
  } else {
    hours = take_digits(text, 1, 2);
    if (take_prefix(text, ":")) minutes = take_digits(text, 2, 2);
  }
  if (!hours || !minutes || *hours > 14 || *minutes > 59 || !text.empty()) return std::nullopt;
  return (behind ? -60 : 60) * (60 * *hours + *minutes);
}

/// "8:30", "08:30:15.25", "8:30 pm" or "08:30+01:00", in seconds.
std::optional<double> read_clock(std::string_view text, int most_hours) {
  std::optional<int> hours = take_digits(text, 1, 4);
  if (!hours || *hours > most_hours || !take_prefix(text, ":")) return std::nullopt;
  const std::optional<int> minutes = take_digits(text, 2, 2);
  const std::optional<int> seconds = take_prefix(text, ":") ? take_digits(text, 2, 2) : 0;
  if (!minutes || *minutes > 59 || !seconds || *seconds > 60) return std::nullopt;

  double fraction = 0;
  if (take_prefix(text, ".") || take_prefix(text, ",")) {
    const std::size_t digits = count_leading_digits(text);
    fraction = parse_number("0." + std::string(text.substr(0, digits))).value_or(0);
    text.remove_prefix(digits);
  }
  text = trimmed(text);
  if (const bool afternoon = take_prefix(text, "pm"); afternoon || take_prefix(text, "am")) {
    if (*hours > 12) return std::nullopt;
    hours = *hours % 12 + (afternoon ? 12 : 0);
  }
  const std::optional<int> zone = read_zone(trimmed(text));
  if (!zone) return std::nullopt;
  return 3600 * *hours + 60 * *minutes + *seconds - *zone + fraction;
}

/// ISO 8601's, whose first week has the 4th of January.
std::optional<double> day_of_week(int year, std::optional<int> week, std::optional<int> day) {
  if (!week || !day || *week < 1 || *day < 1 || *day > 7) return std::nullopt;
  const double fourth = *midnight(year, 1, 4);
  const double monday = fourth + (7 * (*week - 1) - weekday_of(fourth)) * seconds_per_day;
  if (date_of(monday + 3 * seconds_per_day).year() != std::chrono::year(year)) return std::nullopt;
  return monday + (*day - 1) * seconds_per_day;
}

/// The first month of "Q3", "H2", "M07" or "Jul".
std::optional<int> take_part_of_year(std::string_view& text) {
  if (const std::optional<int> month = take_month_name(text)) return month;
  for (const auto& [letter, months] : {std::pair{"q", 3}, {"h", 6}, {"m", 1}}) {
    if (!take_prefix(text, letter)) continue;
    const std::optional<int> number = take_digits(text, 1, 2);
    return number && *number > 0 ? std::optional((*number - 1) * months + 1) : std::nullopt;
  }
  return std::nullopt;
}

/// Only in the centuries that tables are about, since these are numbers too.
std::optional<double> take_compact_date(std::string_view& text) {
  const bool has_day = text.size() == 8;
  const std::optional<int> digits = has_day ? take_digits(text, 8, 8) : take_digits(text, 6, 6);
  if (!digits) return std::nullopt;
  const int month = has_day ? *digits / 100 : *digits;
  if (month < 1800'00 || month >= 2200'00) return std::nullopt;
  return midnight(month / 100, month % 100, has_day ? *digits % 100 : 1);
}

std::optional<double> take_period(std::string_view& text) {
  if (count_leading_digits(text) > 4) return take_compact_date(text);
  if (const std::optional<int> year = take_digits(text, 4, 4)) {
    skip_any_of(" -/._:", text);
    if (!take_prefix(text, "w")) return midnight(year, take_part_of_year(text), 1);
    const std::optional<int> week = take_digits(text, 1, 2);
    return day_of_week(*year, week, take_prefix(text, "-") ? take_digits(text, 1, 1) : 1);
  }
  const std::optional<int> number = take_digits(text, 1, 2);
  const std::optional<int> month = number ? number : take_part_of_year(text);
  const bool marked = text.starts_with('/') || text.starts_with('-');
  skip_any_of(" -/'", text);
  if (number) return marked ? midnight(take_digits(text, 4, 4), month, 1) : std::nullopt;
  return midnight(take_year(text), month, 1);
}

}  // namespace

std::optional<double> read_period(std::string_view text) {
  const std::string lower = lower_case(text);
  std::string_view rest = lower;
  const std::optional<double> start = take_period(rest);
  return rest.empty() ? start : std::nullopt;
}

Readings read_date(std::string_view text) {
  const std::string lower = lower_case(text);
  if (const std::optional<double> duration = read_clock(lower, 9999)) return Readings::always(duration);

  std::string_view rest = lower;
  Readings date = take_date(rest);
  if (rest.empty()) return date;
  if (!take_prefix(rest, "t")) skip_any_of(" ,", rest);
  const std::optional<double> clock = read_clock(rest, 24);
  if (!clock) return {};
  for (std::optional<double>& reading : date.under) {
    if (reading) *reading += *clock;
  }
  return date;
}

int zone_of(std::string_view text) {
  const std::size_t sign = text.find_first_of("+-", text.find(':'));
  return sign == std::string_view::npos ? 0 : read_zone(trimmed(text.substr(sign))).value_or(0);
}

std::string date_text(double seconds, int zone) {
  seconds += zone;
  const std::chrono::year_month_day date = date_of(seconds);
  std::string text = fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                                 static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  const double clock = clock_of(seconds);
  if (clock == 0 && zone == 0) return text;
  const auto whole = static_cast<int>(clock);
  text += fmt::format("T{:02}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
  // Past microseconds, the digits of a date in a double are noise.
  if (clock != whole) text += fmt::format("{:.6f}000", std::min(clock - whole, 0.999999)).substr(1);
  if (zone == 0) return text;
  return fmt::format("{}{}{:02}:{:02}", text, zone < 0 ? '-' : '+', std::abs(zone) / 3600,
                     std::abs(zone) / 60 % 60);
}

}  // namespace tanml::meta::detail
