// Separated values, quoted as in RFC 4180.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/csv/text_source.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::meta::detail {

inline constexpr std::size_t max_record_bytes = 1 << 20;

using Fields = std::span<const std::string_view>;

/// Throws an Error such as "visits.csv:41: CAUSE".
[[noreturn]] void fail_at_line(std::string_view source, std::size_t line, std::string_view cause);

/// The fields of one record, without the blanks around them.
class Record {
 public:
  /// Takes the record at the start of `text`, and returns its length with its line end. Throws for broken
  /// quoting, or a record past the limit. The fields may point into `text`.
  std::size_t parse(std::string_view text, char separator);

  Fields fields() const { return fields_; }
  /// Only then may it span several lines.
  bool has_quotes() const { return has_quotes_; }

 private:
  /// Moves `place` from the opening quote to just past the closing one.
  std::string_view take_quoted(std::string_view text, std::size_t& place);

  std::vector<std::string_view> fields_;
  std::string unescaped_;  ///< The fields that had doubled quotes, end to end.
  bool has_quotes_ = false;
};

/// Reads a TextSource one record at a time. It accepts any line end.
class CsvReader {
 public:
  /// `source` is what messages call the stream.
  CsvReader(std::istream& input, std::string source);

  /// The text ahead: all of it, or more than the longest record.
  std::string_view ahead();
  /// Passes over whole lines of that.
  void skip(std::size_t bytes);
  void set_separator(char separator) { separator_ = separator; }

  /// Moves to the next record. Returns false at the end of the input.
  bool next();
  /// Valid until the reader moves.
  Fields fields() const { return record_.fields(); }
  /// Where the record starts, counted from 1.
  std::size_t line() const { return record_line_; }

  const TextSource& text() const { return text_; }

  /// Throws an Error that names the source and the record's line.
  [[noreturn]] void fail(std::string_view cause) const { fail_at_line(source_, record_line_, cause); }

 private:
  std::string source_;
  TextSource text_;
  char separator_ = ',';
  std::string buffer_;
  std::size_t position_ = 0;
  bool ended_ = false;
  std::size_t line_ = 1;
  std::size_t record_line_ = 1;
  Record record_;
};

using meta::csv_field;

/// Fields as one comma-separated record, without a line end.
std::string csv_record(Fields fields);

}  // namespace tanml::meta::detail
