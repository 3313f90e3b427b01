#include "io/csv/text_source.hpp"

#include <fmt/format.h>

#include "io/text.hpp"
#include "tanml/autodiff/error.hpp"

namespace tanml::meta::detail {
namespace {

constexpr std::size_t block_bytes = 1 << 16;
constexpr const char* windows_1252 = "Windows-1252";

/// Where Windows-1252 has given "Ã" and then a symbol, which is how it shows an accented letter of UTF-8.
std::size_t find_misread_utf8(std::string_view text, std::size_t start) { return text.find("Ã\xC2", start); }

}  // namespace

TextSource::TextSource(std::istream& input) : bytes_(input) {
  bytes_.append_to(undecoded_, block_bytes);
  read_signature();
}

bool TextSource::append_to(std::string& text) {
  const std::size_t left_over = undecoded_.size();
  bytes_.append_to(undecoded_, block_bytes);
  if (undecoded_.empty()) return false;
  const bool ended = undecoded_.size() - left_over < block_bytes;
  if (encoding_.empty() && !is_ascii(undecoded_)) choose_eight_bit_encoding();

  const std::size_t start = text.size();
  const bool valid = decoder_ ? decoder_->decode(undecoded_, text) : copy_utf8(text);
  const auto refuse_at = [&](std::size_t place, const char* cause) {
    if (place == std::string::npos) return;
    text.resize(place);
    throw Error(cause);
  };
  refuse_at(text.find('\0', start), "there is a zero byte, so this is not text: save the table as CSV");
  if (encoding_ == windows_1252) {
    refuse_at(find_misread_utf8(text, start),
              "the text mixes UTF-8 with Windows-1252: save it in one of them");
  }
  if (valid && (!ended || undecoded_.empty())) return true;
  throw Error(fmt::format("the text is not {} from here on: save the table in UTF-8", encoding_));
}

void TextSource::read_signature() {
  const std::string_view start = undecoded_;
  if (start.starts_with("PK\3\4") || start.starts_with("\xD0\xCF\x11\xE0")) {
    throw Error(
        "this is a workbook or a zip archive: save the table as CSV, which in Excel is File, Save As, CSV "
        "UTF-8");
  }
  // A header may start with the same letters, but not go on with a control character.
  const bool parquet = start.starts_with("PAR1") && start.size() > 4 && start[4] != '\t' &&
                       static_cast<unsigned char>(start[4]) < ' ';
  if (parquet || start.starts_with(std::string_view("ARROW1\0", 7))) {
    throw Error(
        fmt::format("this is a {} file: save the table as CSV, as with pandas.read_{}(FILE).to_csv(NEW_FILE, "
                    "index=False)",
                    parquet ? "Parquet" : "Feather", parquet ? "parquet" : "feather"));
  }
  // Without a byte order mark, UTF-16 shows in the zero half of a first character that is ASCII.
  const auto zero_at = [&](std::size_t i) { return start.size() >= 2 && start[i] == '\0'; };
  if (start.starts_with("\xEF\xBB\xBF")) {
    encoding_ = "UTF-8";
    undecoded_.erase(0, 3);
  } else if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    use_encoding("UTF-16");
  } else if (zero_at(0) != zero_at(1)) {
    use_encoding(zero_at(0) ? "UTF-16BE" : "UTF-16LE");
  }
}

void TextSource::choose_eight_bit_encoding() {
  std::size_t valid = 0;
  std::size_t invalid = 0;
  for (std::size_t i = 0; i < undecoded_.size();) {
    // The last character may be cut in two.
    if (valid + invalid == 0 && (undecoded_[i] & 0x80) != 0 &&
        i + longest_utf8_character > undecoded_.size()) {
      bytes_.append_to(undecoded_, block_bytes);
    }
    const std::size_t length = utf8_character_length(std::string_view(undecoded_).substr(i));
    if (length != 1) ++(length == 0 ? invalid : valid);
    i += length == 0 ? 1 : length;
  }
  // By majority, since Windows-1252 has a few pairs that pass for UTF-8, and UTF-8 may be damaged.
  if (invalid > valid) {
    use_encoding(windows_1252);
  } else if (valid > 0) {
    encoding_ = "UTF-8";
  }
}

void TextSource::use_encoding(const char* name) {
  decoder_.emplace(name);
  encoding_ = name;
}

bool TextSource::copy_utf8(std::string& text) {
  const std::size_t length = encoding_.empty() ? undecoded_.size() : utf8_prefix_length(undecoded_);
  text.append(undecoded_, 0, length);
  undecoded_.erase(0, length);
  return undecoded_.size() < longest_utf8_character;
}

}  // namespace tanml::meta::detail
