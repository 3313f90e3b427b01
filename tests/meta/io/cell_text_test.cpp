#include <doctest/doctest.h>

#include <ostream>

#include "io/csv/date_text.hpp"
#include "io/csv/number_text.hpp"

namespace tanml::meta::detail {
namespace {

using Pair = std::array<std::optional<double>, 2>;
constexpr std::nullopt_t none = std::nullopt;

TEST_CASE("a number is read with a decimal point and with a decimal comma") {
  for (const auto& [text, expected] : std::initializer_list<std::pair<std::string, Pair>>{
           {"12", {12, 12}},
           {"12.5", {12.5, none}},
           {"12,5", {none, 12.5}},
           {"1.234", {1.234, 1234}},
           {"1,234", {1234, 1.234}},
           {"0,234", {none, 0.234}},
           {"1234.567", {1234.567, none}},
           {"1,234,567", {1234567, none}},
           {"-1.234,5", {none, -1234.5}},
           {"\u22121\u00A0234,5", {none, -1234.5}},
           {"1'234.5", {1234.5, none}},
           {"1 234", {1234, 1234}},
           {"1,5e3", {none, 1500}},
           {"1.234e3", {1234, none}},
           {"1,23,4", {}},
           {"12 34", {}},
           {"1 234.567,8", {}},
           {"--1", {}},
           {"\u2212-1", {}},
           {",", {}},
       }) {
    const std::string shown(text);
    CHECK_MESSAGE(read_number(text).under == expected, shown);
  }
}

TEST_CASE("a unit is what stands around a number") {
  CHECK(unit_of("12,5 mg") == "mg");
  CHECK(unit_of("-$1,200") == "$");
  CHECK(unit_of("7%") == "%");
  for (const char* text : {"ward 3", "18-25", "low"}) CHECK_FALSE(unit_of(text));
}

// From `date -u -d 2024-01-31 +%s`.
constexpr double january_31 = 1'706'659'200;

TEST_CASE("every way to write a day gives the same instant") {
  for (const std::string text :
       {"2024-01-31", "2024/1/31", "2024.01.31", "31.01.2024", "31.1.24", "31 Jan 2024", "31-JAN-24",
        "31JAN2024", "January 31, 2024", "2024-Jan-31", "2024-01-31T00:00:00Z", "2024-01-31 12:00 AM",
        "2024-01-31 05:30:00+05:30", "2024-01-30T19:00-0500", "2024-01-30 24:00:00 UTC"}) {
    CHECK_MESSAGE((read_date(text).under == Pair{january_31, january_31}), text);
  }
  CHECK(read_date("2024-02").under[0] == january_31 + seconds_per_day);
  CHECK(read_date("Feb 2024").under[0] == january_31 + seconds_per_day);
  CHECK(read_date("2024-01-31 1:02:03.5 pm").under[0] == january_31 + 13 * 3600 + 123.5);
  CHECK(read_date("37:15").under[0] == 37 * 3600 + 15 * 60);
}

TEST_CASE("a date with slashes is read with the day first and with the month first") {
  CHECK(read_date("31/01/2024").under == Pair{january_31, none});
  CHECK(read_date("1/31/24").under == Pair{none, january_31});
  CHECK(read_date("01/02/2024").under ==
        Pair{january_31 + seconds_per_day, january_31 - 29 * seconds_per_day});
}

TEST_CASE("what only resembles a date is not one") {
  for (const std::string text :
       {"", "2023-02-29", "2024-13-01", "24-01-31", "2024", "2024.5", "May", "Jan-24", "1-5",
        "2024-01-31 25:00", "2024-01-31 8:60", "2024-01-31 13:00 pm", "2024-01-31 8:00 CET", "1/2/2024x"}) {
    CHECK_MESSAGE(!read_date(text).any(), text);
  }
}

TEST_CASE("dates are written in ISO 8601") {
  CHECK(date_text(january_31) == "2024-01-31");
  CHECK(date_text(-0.25) == "1969-12-31T23:59:59.750000000");
}

}  // namespace
}  // namespace tanml::meta::detail
