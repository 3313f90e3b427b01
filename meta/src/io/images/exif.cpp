#include "io/images/exif.hpp"

namespace tanml::meta::detail {
namespace {

/// Exif's number for how a camera was held, from 1 (upright) to 8.
std::size_t orientation_in(std::string_view tiff) {
  constexpr std::size_t orientation_tag = 0x112;
  constexpr std::size_t entry_bytes = 12;
  if (tiff.starts_with(exif_header)) tiff.remove_prefix(exif_header.size());
  const bool big_endian = tiff.starts_with("MM");
  if (!big_endian && !tiff.starts_with("II")) return 1;
  // It is 0 beyond the end.
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < bytes && at + bytes <= tiff.size(); ++i)
      value = value << 8 | static_cast<unsigned char>(tiff[at + (big_endian ? i : bytes - 1 - i)]);
    return value;
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t entry = 0; entry < number(directory, 2); ++entry) {
    const std::size_t at = directory + 2 + entry * entry_bytes;
    const std::size_t value = number(at + 8, 2);
    if (number(at, 2) == orientation_tag && value >= 1 && value <= 8) return value;
  }
  return 1;
}

}  // namespace

Image turned_upright(Image stored, std::string_view exif) {
  const std::size_t orientation = orientation_in(exif);
  if (orientation == 1) return stored;
  const auto& [height, width, rgb] = stored;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image image{transposed ? width : height, transposed ? height : width};
  image.rgb.reserve(rgb.size());
  for (std::size_t row = 0; row < image.height; ++row) {
    for (std::size_t column = 0; column < image.width; ++column) {
      const std::size_t y = transposed ? column : row;
      const std::size_t x = transposed ? row : column;
      const std::size_t pixel = (from_bottom ? height - 1 - y : y) * width + (from_right ? width - 1 - x : x);
      for (std::size_t i = 0; i < 3; ++i) image.rgb.push_back(rgb[3 * pixel + i]);
    }
  }
  return image;
}

}  // namespace tanml::meta::detail
