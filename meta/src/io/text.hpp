// Users' text: taking it apart, and showing it in messages.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tanml/meta/io.hpp"

namespace tanml::meta::detail {

using meta::caseless, meta::counted, meta::in_quotes, meta::is_utf8, meta::split_at_commas;

constexpr std::size_t longest_utf8_character = 4;

inline bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
std::size_t count_leading_digits(std::string_view text);
/// Whether it is like "-12" or "0.5", and too short to reach 1e100. That is quicker to tell than its value.
bool is_plain_decimal(std::string_view text);

/// Removes `prefix` from the start of `text`, and returns whether it was there.
bool take_prefix(std::string_view& text, std::string_view prefix);

/// Without the spaces, no-break spaces and tabs at either end.
std::string_view trimmed(std::string_view text);

/// Lowers the letters of ASCII and Latin-1, and the common ones of Greek and Cyrillic. The order of a saved
/// model's inputs follows from it, so it may never lower more.
std::string lower_case(std::string_view text);

/// In Unicode's form NFC, in which a letter and its accent are one character.
std::string composed(std::string_view text);
inline bool is_ascii(std::string_view text) {
  // With no early exit, the loop is vectorised.
  unsigned char bits = 0;
  for (const char c : text) bits |= static_cast<unsigned char>(c);
  return bits < 0x80;
}

/// The value of a finite decimal number such as "-1.5e3", with nothing around it.
std::optional<double> parse_number(std::string_view text);

/// The number of bytes in the first character of `text`, or 0 if that is not UTF-8.
std::size_t utf8_character_length(std::string_view text);
/// The number of bytes before the first that is not UTF-8.
std::size_t utf8_prefix_length(std::string_view text);

/// The first few names in quotes, separated by commas.
std::string listed(std::span<const std::string> names);

/// Calls `work`, and puts the place, such as a file's name, in front of any Error that it throws.
template <class Work>
auto naming_place(const std::string& place, const Work& work) try {
  return work();
} catch (const Error& error) {
  throw Error(place + ": " + error.what());
}

}  // namespace tanml::meta::detail
