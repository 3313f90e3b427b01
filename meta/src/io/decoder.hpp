#pragma once

#include <iconv.h>

#include <memory>
#include <string>

namespace tanml::meta::detail {

/// Turns text of one encoding into UTF-8.
class Decoder {
 public:
  /// `encoding` is a name that iconv knows, such as "CP437". Throws if this system lacks it.
  explicit Decoder(const char* encoding);

  /// Moves what it can from the start of `bytes` to the end of `text`, and so leaves a character that is cut
  /// short. Returns false if what stops it is not in the encoding.
  bool decode(std::string& bytes, std::string& text);

 private:
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};
};

}  // namespace tanml::meta::detail
