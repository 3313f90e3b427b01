#include "report/text.hpp"

#include <map>

#include "tanml/meta/io.hpp"

namespace tanml::apps::report {
namespace {

/// In font sizes. A character of several bytes counts at its first.
double byte_width(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  if (code >= 0xE3) return 1.05;  // East Asian scripts and emoji
  if (code >= 0xC0) return 0.66;
  if (code >= 0x80) return 0;
  if (std::string_view(" .,:;'|!()-fijlrtI").find(byte) != std::string_view::npos) return 0.36;
  if (std::string_view("mwMW%@").find(byte) != std::string_view::npos) return 0.95;
  return byte >= 'A' && byte <= 'Z' ? 0.72 : 0.62;
}

}  // namespace

std::string escaped(std::string_view text) {
  const bool utf8 = meta::is_utf8(text);
  const std::map<char, const char*> entities{{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}};
  std::string result;
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    const bool unfit = (code < 0x20 && byte != '\n' && byte != '\t') || (code >= 0x80 && !utf8);
    result += unfit ? "\uFFFD" : entities.contains(byte) ? entities.at(byte) : std::string(1, byte);
  }
  return result;
}

double text_width(std::string_view text, double font_size) {
  double width = 0;
  for (const char byte : text) width += byte_width(byte);
  return width * font_size;
}

std::string fitted(std::string_view text, double font_size, double width) {
  if (text_width(text, font_size) <= width) return std::string(text);
  std::size_t end = 0;
  for (double used = font_size; end < text.size(); ++end) {
    used += byte_width(text[end]) * font_size;
    if (used > width) break;
  }
  return std::string(text.substr(0, end)) + "…";
}

}  // namespace tanml::apps::report
