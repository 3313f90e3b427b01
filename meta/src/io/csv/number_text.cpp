#include "io/csv/number_text.hpp"

#include <algorithm>
#include <array>

#include "io/text.hpp"

namespace tanml::meta::detail {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

/// Removes a mark between thousands from the start of `text` and returns it, if three digits follow it.
std::string_view take_thousands_mark(std::string_view& text, char decimal_mark) {
  const std::string_view other_mark = decimal_mark == '.' ? "," : ".";
  for (const std::string_view mark :
       std::array<std::string_view, 7>{other_mark, " ", "\u00A0", "\u202F", "\u2009", "'", "’"}) {
    if (!text.starts_with(mark) || count_leading_digits(text.substr(mark.size())) != 3) continue;
    text.remove_prefix(mark.size());
    return mark;
  }
  return {};
}

std::optional<double> read_marked_number(std::string_view text, char decimal_mark) {
  std::string plain;
  const auto take = [&](std::size_t count) {
    plain += text.substr(0, count);
    text.remove_prefix(count);
  };
  if (take_prefix(text, "-") || take_prefix(text, "\u2212")) {
    plain += '-';
  } else if (text.starts_with('+')) {
    take(1);
  }

  const std::size_t leading = count_leading_digits(text);
  const bool may_group = leading >= 1 && leading <= 3 && text.front() != '0';
  take(leading);
  std::string_view first_mark;
  while (may_group) {
    const std::string_view mark = take_thousands_mark(text, decimal_mark);
    if (mark.empty()) break;
    if (first_mark.empty()) first_mark = mark;
    if (mark != first_mark) return std::nullopt;
    take(3);
  }
  if (take_prefix(text, {&decimal_mark, 1})) plain += '.';
  if (text.find_first_of(".,") != std::string_view::npos) return std::nullopt;
  if (!first_mark.empty() && count_leading_digits(text) < text.size()) return std::nullopt;
  return parse_number(plain += text);
}

}  // namespace

Readings read_number(std::string_view text) {
  if (const std::optional<double> plain = parse_number(text)) {
    const std::size_t point = text.find('.');
    if (point == std::string_view::npos) return Readings::always(plain);
    if (count_leading_digits(text.substr(point + 1)) != 3) return {{plain, std::nullopt}};
  }
  return {{read_marked_number(text, '.'), read_marked_number(text, ',')}};
}

std::optional<std::string> unit_of(std::string_view text) {
  const std::size_t first = text.find_first_of(decimal_digits);
  if (first == std::string_view::npos) return std::nullopt;
  const std::size_t end = text.find_last_of(decimal_digits) + 1;
  std::string unit(text.substr(0, first));
  // Letters in front make a name, such as "ward 3".
  if (std::any_of(unit.begin(), unit.end(), is_ascii_letter)) return std::nullopt;
  if (!read_number(text.substr(first, end - first)).any()) return std::nullopt;
  std::erase_if(unit, [](char c) { return c == '-' || c == '+'; });
  return std::string(trimmed(unit += text.substr(end)));
}

}  // namespace tanml::meta::detail
