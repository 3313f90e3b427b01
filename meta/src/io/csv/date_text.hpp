// Dates and times as people write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/csv/calendar.hpp"
#include "io/csv/readings.hpp"

namespace tanml::meta::detail {

/// Seconds since the start of 1970, with the day before the month and with the month before the day. A time
/// that names its zone is taken to UTC, and one without a date is a duration.
Readings read_date(std::string_view text);

/// The start of a period, such as "2015Q1", "2015-W01", "Jan-15", "2015 Jan", "201501" or "20150131". Some of
/// these could as well be names or numbers, so read_date does not take them.
std::optional<double> read_period(std::string_view text);

/// The seconds by which the zone that a time names is ahead of UTC, or 0 if it names none.
int zone_of(std::string_view text);

/// In ISO 8601, such as "2024-01-31", "2024-01-31T08:30:00" or, in a zone, "2024-01-31T09:30:00+01:00".
std::string date_text(double seconds, int zone = 0);

}  // namespace tanml::meta::detail
