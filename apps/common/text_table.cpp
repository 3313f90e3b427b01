#include "common/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace tanml::apps {
namespace {

std::string printable(const std::string& cell) {
  const bool plain = std::ranges::none_of(cell, [](unsigned char c) { return std::iscntrl(c); });
  return plain ? cell : fmt::format("{:?}", cell);
}

std::size_t count_characters(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string text_table(const std::vector<TextRow>& rows, std::size_t label_columns) {
  std::vector<std::size_t> widths;
  for (const TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], count_characters(printable(row[column])));
    }
  }
  std::string text;
  for (const TextRow& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string cell = printable(row[column]);
      const std::string padding(widths[column] - count_characters(cell), ' ');
      line += column < label_columns ? cell + padding : padding + cell;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace tanml::apps
