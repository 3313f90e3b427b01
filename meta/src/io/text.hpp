// Users' text: taking it apart, and showing it in messages.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tanml::meta::detail {

inline bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
std::size_t count_leading_digits(std::string_view text);

/// Removes `prefix` from the start of `text`, and returns whether it was there.
bool take_prefix(std::string_view& text, std::string_view prefix);

/// Without the spaces, no-break spaces and tabs at either end.
std::string_view trimmed(std::string_view text);

/// Lowers the letters of ASCII and Latin-1, and the common ones of Greek and Cyrillic.
std::string lower_case(std::string_view text);

/// The value of a finite decimal number such as "-1.5e3", with nothing around it.
std::optional<double> parse_number(std::string_view text);

/// The number of bytes in the first character of `text`, or 0 if that is not UTF-8.
std::size_t utf8_character_length(std::string_view text);
/// The number of bytes before the first that is not UTF-8.
std::size_t utf8_prefix_length(std::string_view text);
inline bool is_utf8(std::string_view text) { return utf8_prefix_length(text) == text.size(); }

/// In double quotes, on one line, and cut short if it is long.
std::string in_quotes(std::string_view text);
/// The first few names in quotes, separated by commas.
std::string listed(std::span<const std::string> names);

/// For example "1 task" or "2 tasks".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace tanml::meta::detail
