#include "io/csv/csv.hpp"

#include <sstream>

#include "io/text.hpp"
#include "support/messages.hpp"
#include "support/packing.hpp"
#include "support/property.hpp"

namespace tanml::meta::detail {
namespace {

using TextRecord = std::vector<std::string>;
using Records = std::vector<TextRecord>;

Records read_records(const std::string& text) {
  std::istringstream input(text);
  CsvReader reader(input, "in.csv");
  Records records;
  while (reader.next()) records.emplace_back(reader.fields().begin(), reader.fields().end());
  return records;
}

TEST_CASE("quoted CSV fields hold commas and quotes and line breaks") {
  CHECK(read_records("a,\"b,c\",\"say \"\"hi\"\"\",\"two\r\nlines\",\"\",\n") ==
        Records{{"a", "b,c", "say \"hi\"", "two\r\nlines", "", ""}});
}

TEST_CASE("line ends and a byte order mark do not change the records") {
  for (const char* text :
       {"a,b\n1,2\n", "a,b\r\n1,2\r\n", "a,b\r1,2\r", "a,b\n1,2", "\xEF\xBB\xBF\"a\",b\n1,\"2\""}) {
    CHECK(read_records(text) == Records{{"a", "b"}, {"1", "2"}});
  }
}

TEST_CASE("lines are counted across the refills of a long input") {
  const std::string line = std::string(999, 'x') + "\r\n";
  std::string text;
  for (int i = 0; i < 5000; ++i) text += line;
  CHECK_FAILS(read_records(text + "\"a\"b"), "in.csv:5001: field 1 goes on");
}

TEST_CASE("broken quoting is reported at the line where the record starts") {
  CHECK_FAILS(read_records("\"a\nb\"\r\n1,\"open\n2,3\n"),
              "in.csv:3: the quote that opens field 2 is never closed");
  CHECK_FAILS(read_records("\"a\"b\n"), "in.csv:1: field 1 goes on after its closing quote");
}

TEST_CASE("blanks around a field are dropped and a quote inside one is kept") {
  CHECK(read_records(" a\u00A0, \"b, c\" ,5\" pipe\n") == Records{{"a", "b, c", "5\" pipe"}});
}

TEST_CASE("every encoding gives the same text") {
  const Records expected{{"Zoë", "5 €"}, {"„Spaß“", "ä"}};
  const std::u16string text = u"Zoë,5 €\r\n„Spaß“,ä";
  CHECK(read_records("Zoë,5 €\n„Spaß“,ä") == expected);
  CHECK(read_records("Zo\xEB,5 \x80\n\x84Spa\xDF\x93,\xE4") == expected);
  for (const bool big_endian : {false, true}) {
    CHECK(read_records(test::utf16_bytes(u"\uFEFF" + text, big_endian)) == expected);
    CHECK(read_records(test::utf16_bytes(text, big_endian)) == expected);
  }
  CHECK(read_records(test::gzipped(test::utf16_bytes(text))) == expected);
  CHECK(read_records(test::gzipped("Zoë,5 €\n„Sp") + test::gzipped("aß“,ä")) == expected);
}

TEST_CASE("a character that straddles two blocks of the input is whole") {
  for (std::size_t block = 1 << 16; block <= 1 << 17; block *= 2) {
    for (std::size_t length = block - 4; length <= block; ++length) {
      const std::string filler(length, 'x');
      CHECK(read_records(filler + "🙂") == Records{{filler + "🙂"}});
      CHECK(read_records(filler + "\xE9") == Records{{filler + "é"}});
      const std::string utf16 = test::utf16_bytes(std::u16string(length / 2, u'x') + u"🙂");
      CHECK(read_records(utf16) == Records{{std::string(length / 2, 'x') + "🙂"}});
    }
  }
}

TEST_CASE("a file that is damaged or is not text is refused with its line") {
  CHECK_FAILS(read_records("Zoë\nZoë\nZo\xEB x y\n"), "in.csv:3: the text is not UTF-8");
  CHECK_FAILS(read_records("Zo\xEB\nZo\xEB\nZoë\n"), "in.csv:3: the text mixes UTF-8 with Windows-1252");
  CHECK_FAILS(read_records(test::utf16_bytes(u"a\nb") + "c"), "in.csv:2: the text is not UTF-16");
  CHECK_FAILS(read_records({"ab\nc\0", 5}), "in.csv:2: there is a zero byte");
  CHECK_FAILS(read_records("PK\3\4"), "in.csv: this is a workbook");

  std::string packed = test::gzipped("a,b\n1,2\n");
  CHECK_FAILS(read_records(packed.substr(0, packed.size() - 1)), "the gzip data is cut short");
  packed[packed.size() - 5] ^= 1;
  CHECK_FAILS(read_records(packed), "the gzip data is damaged");
}

TEST_CASE("zeros may follow gzip data, but nothing may follow them") {
  const std::string packed = test::gzipped("a,b\n");
  for (const std::size_t count : {1U, 512U, 200'000U}) {
    const std::string padded = packed + std::string(count, '\0');
    CHECK(read_records(padded) == Records{{"a", "b"}});
    CHECK_FAILS(read_records(padded + packed), "the gzip data is damaged");
  }
  CHECK_FAILS(read_records(packed + "junk"), "the gzip data is damaged");
  CHECK_FAILS(read_records(packed.substr(0, packed.size() - 8) + std::string(512, '\0')), "is damaged");
}

TEST_CASE("a record may be as long as the limit and no longer") {
  CHECK(read_records(std::string(1048576, 'x')).size() == 1);
  CHECK_FAILS(read_records(std::string(1048577, ',')), "longer than the limit of 1048576 bytes");
}

TEST_CASE("text that a spreadsheet would run is written behind an apostrophe") {
  CHECK(csv_field("=1+2") == "'=1+2");
  CHECK(csv_field(" @SUM(A1)") == "' @SUM(A1)");
  CHECK(csv_field("-2+3") == "'-2+3");
  CHECK(csv_field("+A1") == "'+A1");
  CHECK(csv_field("=HYPERLINK(\"a\")") == "\"'=HYPERLINK(\"\"a\"\")\"");
  CHECK(csv_field("a;=1") == "\"a;=1\"");
  CHECK(csv_field("-2.5e3") == "-2.5e3");
  CHECK(csv_field("-1.234,5") == "\"-1.234,5\"");
  CHECK(csv_field("007") == "007");
}

TEST_CASE("any written record reads back as it was") {
  test::check_property([] {
    const auto text_of = rc::gen::container<std::string>(rc::gen::elementOf(std::string("a ,;\"\r\n\t'")));
    const auto field =
        rc::gen::map(text_of, [](const std::string& text) { return std::string(trimmed(text)); });
    const auto record = *rc::gen::nonEmpty(rc::gen::container<TextRecord>(field));
    const std::string text = csv_record(std::vector<std::string_view>(record.begin(), record.end())) + "\n";
    RC_ASSERT(read_records(text) == Records{record});
  });
}

}  // namespace
}  // namespace tanml::meta::detail
