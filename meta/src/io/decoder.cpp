#include "io/decoder.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdint>

#include "io/text.hpp"
#include "tanml/autodiff/error.hpp"

namespace tanml::meta::detail {

Decoder::Decoder(const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw Error(fmt::format("this system cannot read {}: save the text in UTF-8", encoding));
  converter_.reset(converter);
}

bool Decoder::decode(std::string& bytes, std::string& text) {
  char* input = bytes.data();
  std::size_t input_left = bytes.size();
  std::size_t room = longest_utf8_character * input_left;
  text.resize(text.size() + room);
  char* output = text.data() + text.size() - room;
  const bool stopped = iconv(converter_.get(), &input, &input_left, &output, &room) == SIZE_MAX;
  const bool valid = !stopped || errno == EINVAL;
  text.resize(text.size() - room);
  bytes.erase(0, bytes.size() - input_left);
  return valid;
}

}  // namespace tanml::meta::detail
