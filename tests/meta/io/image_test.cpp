#include "io/images/image.hpp"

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

TEST_CASE("a photograph that was taken on its side is turned upright") {
  // Orientation 6: the stored left edge is the top.
  const std::string exif = "Exif\0\0MM\0\x2A\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0\6\0\0"s;
  const Image image = decode_image(jpeg_file(3, {"\xFF\0\0"s, "\0\0\0"s}, exif));
  CHECK(image.height == 3);
  CHECK(image.width == 2);
  CHECK(image.rgb[0] < 10);
  CHECK(image.rgb[3] > 245);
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
