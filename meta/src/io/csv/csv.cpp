#include "io/csv/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "io/csv/number_text.hpp"
#include "io/text.hpp"

namespace tanml::meta {
namespace detail {
namespace {

std::size_t count_line_ends(std::string_view text) {
  std::size_t count = 0;
  char previous = '\0';
  for (const char c : text) {
    if (c == '\r' || (c == '\n' && previous != '\r')) ++count;
    previous = c;
  }
  return count;
}

[[noreturn]] void refuse_long_record() {
  throw Error(
      fmt::format("the row is longer than the limit of {} bytes; is a quote left open?", max_record_bytes));
}

/// The first separator or line end from `place` on, or else the end of the text.
std::size_t find_field_end(std::string_view text, std::size_t place, char separator) {
  // Eight bytes at a time. A byte that is 0 borrows from its top bit, and only those after it can be misled.
  constexpr std::uint64_t ones = 0x0101010101010101;
  for (std::uint64_t word = 0; std::endian::native == std::endian::little && place + 8 <= text.size();
       place += 8) {
    std::memcpy(&word, text.data() + place, sizeof(word));
    const auto matches = [word](char c) {
      const std::uint64_t difference = word ^ (ones * static_cast<unsigned char>(c));
      return (difference - ones) & ~difference & (ones << 7);
    };
    if (const std::uint64_t found = matches(separator) | matches('\n') | matches('\r'))
      return place + std::countr_zero(found) / 8;
  }
  while (place < text.size() && text[place] != separator && text[place] != '\n' && text[place] != '\r')
    ++place;
  return place;
}

/// Whether it has only letters, digits, points and the like, and is no formula. Most fields are so.
bool is_plain_field(std::string_view text) {
  if (is_plain_decimal(text)) return true;
  if (text.starts_with('-')) return false;
  return std::ranges::all_of(text, [](char c) { return (c >= '-' && c <= ':') || c >= 'A'; });
}

bool looks_like_formula(std::string_view text) {
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) return false;
  return std::string_view("=+-@").find(text[start]) != std::string_view::npos &&
         !read_number(trimmed(text)).any();
}

}  // namespace

void fail_at_line(std::string_view source, std::size_t line, std::string_view cause) {
  throw Error(fmt::format("{}:{}: {}", source, line, cause));
}

std::size_t Record::parse(std::string_view text, char separator) {
  const std::string_view whole = text;
  text = text.substr(0, max_record_bytes + 1);
  fields_.clear();
  unescaped_.clear();
  has_quotes_ = false;

  std::size_t place = 0;
  const auto at_field_end = [&] {
    return place == text.size() || text[place] == separator || text[place] == '\n' || text[place] == '\r';
  };
  const auto skip_blanks = [&] {
    while (!at_field_end() && (text[place] == ' ' || text[place] == '\t')) ++place;
  };
  const auto is_visible = [](char c) { return c > '"' && (c & 0x80) == 0; };
  while (true) {
    const bool bare = place < text.size() && is_visible(text[place]);
    if (!bare) skip_blanks();
    if (!bare && place < text.size() && text[place] == '"') {
      fields_.push_back(trimmed(take_quoted(text, place)));
      skip_blanks();
      if (!at_field_end())
        throw Error(fmt::format("field {} goes on after its closing quote", fields_.size()));
    } else {
      const std::size_t start = place;
      place = find_field_end(text, place, separator);
      const std::string_view field = fields_.emplace_back(text.data() + start, place - start);
      if (!bare || (!field.empty() && !is_visible(field.back()))) fields_.back() = trimmed(field);
    }
    if (place == text.size() || text[place] != separator) break;
    ++place;
  }
  if (place > max_record_bytes) refuse_long_record();
  const bool two_ends = place + 1 < whole.size() && whole[place] == '\r' && whole[place + 1] == '\n';
  return std::min(whole.size(), place + (two_ends ? 2 : 1));
}

std::string_view Record::take_quoted(std::string_view text, std::size_t& place) {
  has_quotes_ = true;
  // Growing later would move the fields that point into it.
  if (unescaped_.capacity() < text.size()) unescaped_.reserve(text.size());
  const std::size_t start = ++place;
  const std::size_t copied = unescaped_.size();
  while (true) {
    const std::size_t quote = text.find('"', place);
    if (quote == std::string_view::npos) {
      if (text.size() > max_record_bytes) refuse_long_record();
      throw Error(fmt::format("the quote that opens field {} is never closed", fields_.size() + 1));
    }
    const bool doubled = text.substr(quote + 1).starts_with('"');
    const bool plain = place == start && !doubled;
    if (!plain) unescaped_ += text.substr(place, quote - place + (doubled ? 1 : 0));
    place = quote + (doubled ? 2 : 1);
    if (plain) return text.substr(start, quote - start);
    if (!doubled) return std::string_view(unescaped_).substr(copied);
  }
}

CsvReader::CsvReader(std::istream& input, std::string source)
    : source_(std::move(source)), text_(naming_place(source_, [&] { return TextSource(input); })) {}

std::string_view CsvReader::ahead() {
  constexpr std::size_t enough = max_record_bytes + 2;
  if (!ended_ && buffer_.size() - position_ < enough) {
    // What is left has to move to the front, so that is done seldom.
    if (position_ > 3 * enough) buffer_.erase(0, std::exchange(position_, 0));
    try {
      while (!ended_ && buffer_.size() - position_ < 2 * enough) ended_ = !text_.append_to(buffer_);
    } catch (const Error& error) {
      fail_at_line(source_, line_ + count_line_ends(std::string_view(buffer_).substr(position_)),
                   error.what());
    }
  }
  return std::string_view(buffer_).substr(position_);
}

void CsvReader::skip(std::size_t bytes) {
  line_ += count_line_ends(std::string_view(buffer_).substr(position_, bytes));
  position_ += bytes;
}

bool CsvReader::next() {
  const std::string_view text = ahead();
  if (text.empty()) return false;
  record_line_ = line_;
  try {
    const std::size_t length = record_.parse(text, separator_);
    if (record_.has_quotes()) {
      skip(length);
    } else {
      ++line_;
      position_ += length;
    }
  } catch (const Error& error) {
    fail(error.what());
  }
  return true;
}

std::string csv_record(Fields fields) {
  std::size_t size = fields.size();
  for (const std::string_view field : fields) size += field.size();
  std::string record;
  record.reserve(size);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (i > 0) record += ',';
    if (is_plain_field(fields[i])) {
      record += fields[i];
    } else {
      record += csv_field(fields[i]);
    }
  }
  return record;
}

}  // namespace detail

std::string csv_field(std::string_view text) {
  std::string field = detail::looks_like_formula(text) ? "'" : "";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  // Some spreadsheets also split at semicolons and tabs.
  return text.find_first_of(",\"\r\n;\t") == std::string_view::npos ? field : '"' + field + '"';
}

}  // namespace tanml::meta
