#include "io/text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace tanml::meta {
namespace detail {
namespace {

/// Returns the bytes that the first character takes, or less than 0 if it is not UTF-8.
std::ptrdiff_t decode_character(std::string_view text, utf8proc_int32_t& code) {
  // Most of a table is ASCII, which is not worth a call.
  code = static_cast<unsigned char>(text.front());
  if (code < 0x80) return 1;
  return utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
}

utf8proc_int32_t lower_letter(utf8proc_int32_t code) {
  const auto within = [letter = static_cast<char32_t>(code)](char32_t low, char32_t high) {
    return letter >= low && letter <= high;
  };
  if (within(U'Ѐ', U'Џ')) return code + 0x50;
  const bool capital = within(U'A', U'Z') || within(U'À', U'Ö') || within(U'Ø', U'Þ') || within(U'Α', U'Ω') ||
                       within(U'А', U'Я');
  return capital ? code + 0x20 : code;
}

}  // namespace

std::size_t count_leading_digits(std::string_view text) {
  // Eight at a time: a digit's upper half is 3, and stays so when 6 is added.
  constexpr std::uint64_t ones = 0x0101010101010101;
  std::size_t count = 0;
  for (std::uint64_t word = 0; count + sizeof(word) <= text.size(); count += sizeof(word)) {
    std::memcpy(&word, text.data() + count, sizeof(word));
    if ((word & 0xF0 * ones) != 0x30 * ones || ((word + 6 * ones) & 0xF0 * ones) != 0x30 * ones) break;
  }
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  return count;
}

bool is_plain_decimal(std::string_view text) {
  constexpr std::size_t longest = 99;
  if (text.starts_with('-')) text.remove_prefix(1);
  // The whole part is mostly short.
  const std::size_t whole =
      std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; }) - text.begin();
  if (whole == 0 || text.size() > longest) return false;
  return whole == text.size() ||
         (text[whole] == '.' && whole + 1 + count_leading_digits(text.substr(whole + 1)) == text.size());
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view trimmed(std::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && (c & 0x80) == 0; };
  if (text.empty() || (is_visible(text.front()) && is_visible(text.back()))) return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\u00A0"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (std::size_t i = 0; i < text.size();) {
    utf8proc_int32_t code = 0;
    const std::ptrdiff_t length = decode_character(text.substr(i), code);
    // Each of these letters is as long as its capital.
    if (length > 0 && lower_letter(code) != code)
      utf8proc_encode_char(lower_letter(code), reinterpret_cast<utf8proc_uint8_t*>(&lower[i]));
    i += std::max<std::ptrdiff_t>(length, 1);
  }
  return lower;
}

std::string composed(std::string_view text) {
  if (is_ascii(text)) return std::string(text);
  utf8proc_uint8_t* result = nullptr;
  const std::ptrdiff_t length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &result,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<char, decltype(&std::free)> owner(reinterpret_cast<char*>(result), std::free);
  return length < 0 ? std::string(text) : std::string(owner.get(), length);
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return parse_decimal<double>(text);
}

std::size_t utf8_character_length(std::string_view text) {
  utf8proc_int32_t code = 0;
  return std::max<std::ptrdiff_t>(decode_character(text, code), 0);
}

std::size_t utf8_prefix_length(std::string_view text) {
  std::size_t valid = is_ascii(text) ? text.size() : 0;
  while (valid < text.size()) {
    const std::size_t length = utf8_character_length(text.substr(valid));
    if (length == 0) break;
    valid += length;
  }
  return valid;
}

std::string listed(std::span<const std::string> names) {
  constexpr std::size_t most = 20;
  std::string list;
  for (const std::string& name : names.first(std::min(names.size(), most))) {
    list += (list.empty() ? "" : ", ") + in_quotes(name);
  }
  return names.size() > most ? fmt::format("{} and {} more", list, names.size() - most) : list;
}

}  // namespace detail

bool is_utf8(std::string_view text) { return detail::utf8_prefix_length(text) == text.size(); }

std::string caseless(std::string_view text) { return detail::lower_case(detail::composed(text)); }

std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> parts;
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = text.find(',', start);
    parts.emplace_back(detail::trimmed(text.substr(start, end - start)));
  }
  return parts;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown = "\"";
  while (!text.empty() && shown.size() <= longest) {
    const auto lead = static_cast<unsigned char>(text.front());
    const std::size_t length = lead < 0x20 || lead == 0x7F ? 0 : detail::utf8_character_length(text);
    shown += length == 0 ? fmt::format("\\x{:02x}", lead) : std::string(text.substr(0, length));
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return shown + (text.empty() ? "\"" : "...\"");
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace tanml::meta
