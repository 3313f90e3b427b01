#include "io/images/image.hpp"

#include <zlib.h>

#include <algorithm>

#include "support/messages.hpp"
#include "support/pictures.hpp"
#include "support/scratch.hpp"
#include "tanml/meta/images.hpp"

namespace tanml::meta::detail {
namespace {

using namespace std::string_literals;
using Pixels = std::vector<std::uint8_t>;
using test::jpeg_file;
using test::png_file;

Pixels two_pixels(int colour_type, int depth, const std::string& row) {
  return decode_image(png_file(2, colour_type, depth, {row})).rgb;
}

TEST_CASE("every kind of PNG gives its colours") {
  CHECK(two_pixels(PNG_COLOR_TYPE_GRAY, 1, "\x40") == Pixels{0, 0, 0, 255, 255, 255});
  CHECK(two_pixels(PNG_COLOR_TYPE_GRAY, 8, "\x10\x80") == Pixels{16, 16, 16, 128, 128, 128});
  CHECK(two_pixels(PNG_COLOR_TYPE_GRAY, 16, "\x10\x10\x80\x80") == Pixels{16, 16, 16, 128, 128, 128});
  CHECK(two_pixels(PNG_COLOR_TYPE_PALETTE, 4, "\x10") == Pixels{0, 0, 255, 255, 0, 0});
  CHECK(two_pixels(PNG_COLOR_TYPE_RGB, 8, "\1\2\3\4\5\6") == Pixels{1, 2, 3, 4, 5, 6});
  CHECK(two_pixels(PNG_COLOR_TYPE_RGB, 16, "\1\1\2\2\3\3\4\4\5\5\6\6") == Pixels{1, 2, 3, 4, 5, 6});
  CHECK(two_pixels(PNG_COLOR_TYPE_RGBA, 8, "\1\2\3\xFF\4\5\6\0"s) == Pixels{1, 2, 3, 255, 255, 255});
  CHECK(two_pixels(PNG_COLOR_TYPE_GRAY_ALPHA, 8, "\0\xFF\0\0"s) == Pixels{0, 0, 0, 255, 255, 255});
}

TEST_CASE("grey and colour and CMYK JPEG files give their colours") {
  CHECK(decode_image(jpeg_file(1, {"\x40"})).rgb == Pixels{64, 64, 64});
  CHECK(decode_image(jpeg_file(1, {"\xFF\x80\0\xFF"s})).rgb == Pixels{255, 128, 0});
  const Image colour = decode_image(jpeg_file(1, {"\xC8\x64\x32"}));
  CHECK(!colour.is_grey());
  for (std::size_t i = 0; i < 3; ++i) CHECK(std::abs(colour.rgb[i] - (200 >> i)) <= 1);
}

/// Each number's low `bytes`, the highest first.
std::string big_endian(const std::vector<unsigned long>& numbers, unsigned bytes) {
  std::string text;
  for (const unsigned long number : numbers) {
    for (unsigned byte = bytes; byte-- > 0;) text += static_cast<char>(number >> 8 * byte);
  }
  return text;
}

/// Puts a chunk before the first of another type.
std::string with_chunk(std::string png, const std::string& type, const std::string& data,
                       const std::string& before = "IDAT") {
  const std::string body = type + data;
  const unsigned long checksum = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return png.insert(png.find(before) - 4, big_endian({data.size()}, 4) + body + big_endian({checksum}, 4));
}

std::string deep_png(unsigned width, int colour_type, const std::vector<unsigned long>& samples) {
  return png_file(width, colour_type, 16, {big_endian(samples, 2)});
}

Pixels greys_of(const std::string& file) {
  const Image image = decode_image(file);
  CHECK(image.is_grey());
  Pixels greys;
  for (std::size_t i = 0; i < image.rgb.size(); i += 3) greys.push_back(image.rgb[i]);
  return greys;
}

TEST_CASE("a 16-bit PNG file with a narrow band of values gives the pixels of its 8-bit stretch") {
  const Pixels stretch{0, 51, 255};
  const std::string grey = deep_png(3, PNG_COLOR_TYPE_GRAY, {40'000, 40'020, 40'100});
  CHECK(greys_of(grey) == stretch);
  CHECK(greys_of(deep_png(3, PNG_COLOR_TYPE_GRAY, {0, 819, 4095})) == stretch);
  CHECK(decode_image(deep_png(1, PNG_COLOR_TYPE_RGB, {40'000, 40'020, 40'100})).rgb == stretch);
  CHECK(greys_of(png_file(2, PNG_COLOR_TYPE_GRAY, 16, {big_endian({7, 8}, 2), big_endian({12, 9}, 2)},
                          PNG_INTERLACE_ADAM7)) == Pixels{0, 51, 255, 102});
  for (const unsigned long gamma : {45'455, 100'000, 220'000})
    CHECK(greys_of(with_chunk(grey, "gAMA", big_endian({gamma}, 4))) == stretch);
  CHECK(greys_of(with_chunk(grey, "sBIT", "\x0C")) == stretch);
  CHECK_FAILS(decode_image(grey.substr(0, grey.size() - 20)), "the PNG image is damaged");
}

TEST_CASE("a dead and a hot pixel do not hide a narrow band") {
  std::vector<unsigned long> samples{0, 65'535, 40'000, 40'100};
  samples.resize(200, 40'020);
  Pixels expected{0, 255, 0, 255};
  expected.resize(200, 51);
  CHECK(greys_of(deep_png(200, PNG_COLOR_TYPE_GRAY, samples)) == expected);
}

TEST_CASE("a small bright spot of 12 bits stands out from the noise around it") {
  std::vector<unsigned long> samples{4000};
  samples.resize(200, 100);
  samples.resize(400, 110);
  Pixels expected{255};
  expected.resize(200, 0);
  expected.resize(400, 1);
  CHECK(greys_of(deep_png(400, PNG_COLOR_TYPE_GRAY, samples)) == expected);
}

TEST_CASE("interlacing changes no colour of a 16-bit PNG file") {
  constexpr unsigned side = 8;
  for (const auto& [colour_type, channels] : {std::pair(PNG_COLOR_TYPE_GRAY, 1U), {PNG_COLOR_TYPE_RGB, 3U}}) {
    std::vector<std::string> rows(side);
    for (unsigned y = 0; y < side; ++y) {
      for (unsigned i = 0; i < side * channels; ++i) rows[y] += big_endian({257UL * (24 + 28 * y + i)}, 2);
    }
    const std::string plain = png_file(side, colour_type, 16, rows);
    const std::string interlaced = png_file(side, colour_type, 16, rows, PNG_INTERLACE_ADAM7);
    CHECK(decode_image(interlaced).rgb == decode_image(plain).rgb);
    const auto linear = [](const std::string& png) {
      return decode_image(with_chunk(png, "gAMA", big_endian({100'000}, 4))).rgb;
    };
    CHECK(std::ranges::equal(linear(interlaced), linear(plain),
                             [](int a, int b) { return std::abs(a - b) <= 1; }));
  }
}

TEST_CASE("a 16-bit PNG file with a wide band of values or only one is not stretched") {
  CHECK(greys_of(deep_png(2, PNG_COLOR_TYPE_GRAY, {10'000, 40'000})) == Pixels{39, 156});
  CHECK(greys_of(deep_png(2, PNG_COLOR_TYPE_GRAY, {40'000, 40'000})) == Pixels{156, 156});
  const auto linear = [](const std::string& png) {
    return greys_of(with_chunk(png, "gAMA", big_endian({100'000}, 4)));
  };
  CHECK(std::ranges::equal(linear(deep_png(2, PNG_COLOR_TYPE_GRAY, {0x2020, 0x9C9C})),
                           linear(png_file(2, PNG_COLOR_TYPE_GRAY, 8, {"\x20\x9C"})),
                           [](int a, int b) { return std::abs(a - b) <= 1; }));
}

TEST_CASE("transparency in 16 bits is white and hides no narrow band") {
  CHECK(greys_of(
            deep_png(4, PNG_COLOR_TYPE_GRAY_ALPHA, {40'000, 65'535, 40'020, 65'535, 40'100, 65'535, 0, 0})) ==
        Pixels{0, 51, 255, 255});
  CHECK(decode_image(deep_png(2, PNG_COLOR_TYPE_RGBA, {40'000, 40'020, 40'100, 65'535, 9, 9, 9, 0})).rgb ==
        Pixels{0, 51, 255, 255, 255, 255});
  CHECK(greys_of(with_chunk(deep_png(4, PNG_COLOR_TYPE_GRAY, {40'000, 40'020, 40'100, 7}), "tRNS",
                            big_endian({7}, 2))) == Pixels{0, 51, 255, 255});
  CHECK(greys_of(deep_png(2, PNG_COLOR_TYPE_GRAY_ALPHA, {0, 40'100, 0, 40'000})) == Pixels{0, 255});
  CHECK(greys_of(deep_png(2, PNG_COLOR_TYPE_GRAY_ALPHA, {0, 0, 0, 0})) == Pixels{255, 255});
  const Pixels half = greys_of(deep_png(1, PNG_COLOR_TYPE_GRAY_ALPHA, {0x2020, 0x8080}));
  CHECK(std::abs(half[0] - greys_of(png_file(1, PNG_COLOR_TYPE_GRAY_ALPHA, 8, {"\x20\x80"}))[0]) <= 2);
}

std::string exif_data(char orientation) {
  return "MM\0\x2A\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0"s + orientation + "\0\0\0\0\0\0"s;
}

TEST_CASE("PNG and JPEG files are turned upright from each of the 8 orientations") {
  // The upright picture has the rows "07A" and "Ngz". Exif says where the stored first row and column belong.
  const std::vector<std::vector<std::string>> stored{
      {"07A", "Ngz"},     {"A70", "zgN"},     {"zgN", "A70"},     {"Ngz", "07A"},
      {"0N", "7g", "Az"}, {"Az", "7g", "0N"}, {"zA", "g7", "N0"}, {"N0", "g7", "zA"}};
  for (char orientation = 1; orientation <= 8; ++orientation) {
    CAPTURE(static_cast<int>(orientation));
    const std::vector<std::string>& rows = stored[orientation - 1];
    const auto width = static_cast<unsigned>(rows[0].size());
    std::vector<std::string> deep_rows(rows.size());
    for (std::size_t i = 0; i < 6; ++i) deep_rows[i / width].append(2, rows[i / width][i % width]);
    const std::string png = png_file(width, PNG_COLOR_TYPE_GRAY, 8, rows);
    const std::string exif = exif_data(orientation);
    const std::string little_endian = "II\x2A\0\x08\0\0\0\1\0\x12\x01\3\0\1\0\0\0"s + orientation + "\0\0\0"s;
    for (const std::string& file :
         {with_chunk(png, "eXIf", exif), with_chunk(png, "eXIf", little_endian, "IEND"),
          with_chunk(png, "eXIf", "Exif\0\0"s + exif),
          with_chunk(png_file(width, PNG_COLOR_TYPE_GRAY, 16, deep_rows), "eXIf", exif),
          jpeg_file(width, rows, "Exif\0\0"s + exif)}) {
      CHECK(decode_image(file).width == 3);
      CHECK(std::ranges::equal(greys_of(file), "07ANgz"s, [](int a, int b) { return std::abs(a - b) <= 2; }));
    }
  }
}

TEST_CASE("a PNG file whose Exif data is damaged is read as it is stored") {
  const std::string exif = exif_data(2);
  for (const std::string& png :
       {png_file(2, PNG_COLOR_TYPE_GRAY, 8, {"\0\xFF"s}), deep_png(2, PNG_COLOR_TYPE_GRAY, {0, 65'535})}) {
    std::vector<std::string> damaged{exif_data(0), exif_data(9), "XX" + exif.substr(2),
                                     "MM\0\x2A\xFF\xFF\xFF\xFF"s, "MM\0\x2A\0\0\0\x08\xFF\xFF"s};
    for (std::size_t length = 0; length < 20; ++length) damaged.push_back(exif.substr(0, length));
    for (const std::string& data : damaged) CHECK(greys_of(with_chunk(png, "eXIf", data)) == Pixels{0, 255});

    std::string wrong_checksum = with_chunk(png, "eXIf", exif);
    wrong_checksum[wrong_checksum.find("eXIf") + 4 + exif.size()] ^= 1;
    CHECK(greys_of(wrong_checksum) == Pixels{0, 255});
    std::string too_long = with_chunk(png, "eXIf", exif, "IEND");
    too_long[too_long.find("eXIf") - 4] = '\x7F';
    CHECK(greys_of(too_long) == Pixels{0, 255});
  }
}

TEST_CASE("a JPEG file with a wrong value in an unused field of its scan header is read") {
  std::string jpeg = jpeg_file(1, {"\x10"});
  jpeg[jpeg.find("\xFF\xDA") + 8] = 0;  // The last coefficient, which should be 63.
  CHECK(decode_image(jpeg).rgb == Pixels{16, 16, 16});
}

TEST_CASE("a resized pixel is the mean of the area that it covers") {
  std::vector<float> values;
  decode_image(png_file(3, PNG_COLOR_TYPE_GRAY, 8, {"\xFF\0\x66"s})).append_resized(2, 1, values);
  REQUIRE(values.size() == 4);
  CHECK(values[2] == doctest::Approx(2.0 / 3));
  CHECK(values[3] == doctest::Approx(0.4 * 2 / 3));
}

TEST_CASE("an image that is cut short or too large is refused") {
  const std::string png = test::character_file(0, 0);
  std::vector<std::string> noise(64);
  for (std::size_t i = 0; i < 4096; ++i) noise[i / 64] += static_cast<char>(i * i * 7);
  std::string jpeg = jpeg_file(64, noise);
  CHECK_FAILS(decode_image(png.substr(0, png.size() - 25)), "the PNG image is damaged");
  CHECK_FAILS(decode_image(jpeg.substr(0, jpeg.size() / 2)), "the JPEG image is damaged");
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, "\xEA\x60\xEA\x60");
  CHECK_FAILS(decode_image(jpeg), "it has 60000 × 60000 pixels, but the limit is 64000000");
}

TEST_CASE("a folder's classes are named by their paths and its other files are passed over") {
  const test::Scratch folder;
  for (const char* name : {"set/b/x/1.png", "set/a/2.PNG", "set/a/1.png", "set/cover.png"})
    folder.write(name, test::character_file(0, 0));
  for (const char* name : {"set/a/notes.txt", "set/a/._1.png"}) folder.write(name, "text");
  std::string noted;
  const auto read = [&] {
    return read_image_classes(folder.path(), {.side = 4}, [&](const std::string& note) { noted = note; });
  };

  const std::vector<ImageClass> classes = read();
  REQUIRE(classes.size() == 2);
  CHECK(classes[1].name == "b/x");
  CHECK(classes[0].images.shape() == autodiff::Shape{2, 4, 4, 1});
  CHECK_CONTAINS(noted, "Passed over 3 files");
  folder.write("set/a/3.jpg", jpeg_file(1, {"\xC8\x64\x32"}));
  CHECK(read()[1].images.shape() == autodiff::Shape{1, 4, 4, 3});
  folder.write("set/a/3.png", png_file(2, PNG_COLOR_TYPE_GRAY_ALPHA, 8, {"\xFF\xFF\0\0"s}));
  read();
  CHECK_CONTAINS(noted, "nothing shows in 1 image");
  folder.write("set/a/4.jpg", "");
  CHECK_FAILS(read(), "set/a/4.jpg\": it is not a PNG or JPEG image");
}

TEST_CASE("single image files are read to the format that is asked for") {
  const test::Scratch folder;
  const std::vector<std::string> files{
      folder.write("a.png", png_file(2, PNG_COLOR_TYPE_GRAY, 8, {"\xFF\0"s}))};
  CHECK(read_images(files, {.side = 2, .channels = 1}) ==
        Tensor({1, 2, 2, 1}, std::vector<float>{1, 0, 1, 0}));
  CHECK_FAILS(read_images(files, {.side = 2}), "cannot have side 2 and 0 channels");
  CHECK_FAILS(read_images(files, {.channels = 3}), "cannot have side 0 and 3 channels");
}

}  // namespace
}  // namespace tanml::meta::detail
