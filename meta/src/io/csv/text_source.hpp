#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include "io/byte_source.hpp"
#include "io/decoder.hpp"

namespace tanml::meta::detail {

/// The text of a stream as UTF-8. The stream is UTF-8, UTF-16 or Windows-1252, and perhaps gzip.
class TextSource {
 public:
  explicit TextSource(std::istream& input);

  /// Appends some more text, or returns false at the end. At a fault, it appends all before it and throws.
  bool append_to(std::string& text);

  bool gzip() const { return bytes_.gzip(); }
  std::size_t bytes_read() const { return bytes_.bytes_read(); }
  /// Empty while there has been nothing but ASCII.
  std::string_view encoding() const { return encoding_; }

 private:
  void read_signature();
  void choose_eight_bit_encoding();
  void use_encoding(const char* name);
  /// Copies what it can, and returns false if what stops it is not UTF-8.
  bool copy_utf8(std::string& text);

  ByteSource bytes_;
  std::string undecoded_;
  std::string_view encoding_;
  std::optional<Decoder> decoder_;
};

}  // namespace tanml::meta::detail
