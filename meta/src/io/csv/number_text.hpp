// Numbers as people write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/csv/readings.hpp"

namespace tanml::meta::detail {

/// With a decimal point, and with a decimal comma. Thousands may be marked by the other of the two, a space
/// or an apostrophe.
Readings read_number(std::string_view text);

/// What is written around a number, with the number left out: "mg" of "12,5 mg", or "$" of "$3".
std::optional<std::string> unit_of(std::string_view text);

}  // namespace tanml::meta::detail
