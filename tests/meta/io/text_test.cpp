#include "io/text.hpp"

#include "support/messages.hpp"

namespace tanml::meta::detail {
namespace {

TEST_CASE("a number is decimal and finite and fills its text") {
  CHECK(parse_number("-1.5e3") == -1500);
  CHECK(parse_number("+.5") == 0.5);
  CHECK(parse_number("010") == 10);
  for (const char* text : {"", "+", "+-1", "1,5", "1 000", "12mg", "0x10", "nan", "inf", "1e999", "1.2.3"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_number(text));
  }
}

TEST_CASE("a decimal number must fit its type") {
  CHECK(parse_decimal<unsigned char>("255") == 255);
  for (const char* text : {"256", "-1", "1.0", "1 ", ""}) CHECK_FALSE(parse_decimal<unsigned char>(text));
}

TEST_CASE("the checksum of values is FNV-1a with a zero byte after each tensor") {
  // The hash of the one byte 0, from the reference test vectors.
  CHECK(checksum_of_values(std::vector{autodiff::Tensor()}) == "af63bd4c8601b7df");
}

TEST_CASE("only well-formed UTF-8 counts as UTF-8") {
  CHECK(is_utf8("Zoë 患者 🙂"));
  // Latin-1, a lone continuation, a cut character, an overlong one, a surrogate, and one past U+10FFFF.
  for (const char* text : {"Zo\xEB x", "\x80", "\xE6\x82", "\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80"}) {
    CHECK_FALSE(is_utf8(text));
  }
}

TEST_CASE("capitals of three alphabets are lowered and the rest is left") {
  CHECK(lower_case("ŁÓDŹ Ά Ⱥ NİL") == "ŁódŹ Ά Ⱥ nİl");
  CHECK(lower_case("GRÖßE × ΔΟΣΗ ЁЖ 患者 \xFF") == "größe × δοση ёж 患者 \xFF");
}

TEST_CASE("text in a message is escaped and cut short") {
  CHECK(in_quotes("Zoë\n\x1b\xFF") == R"("Zoë\x0a\x1b\xff")");
  CHECK(in_quotes(std::string(1000, 'x')) == '"' + std::string(60, 'x') + "...\"");
}

}  // namespace
}  // namespace tanml::meta::detail
