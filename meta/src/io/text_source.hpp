#pragma once

#include <iconv.h>

#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>

#include "io/byte_source.hpp"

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
  /// Each of these decodes what it can, and returns false if what stops it is not in the encoding.
  bool copy_utf8(std::string& text);
  bool convert(std::string& text);

  ByteSource bytes_;
  std::string undecoded_;
  std::string_view encoding_;
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};
};

}  // namespace tanml::meta::detail
