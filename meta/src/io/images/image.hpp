// PNG and JPEG files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tanml::meta::detail {

inline constexpr std::size_t max_image_pixels = 64'000'000;

/// Upright, row by row from the top, with red, green and blue from 0 to 255. What was transparent is white.
struct Image {
  std::size_t height = 0;
  std::size_t width = 0;
  std::vector<std::uint8_t> rgb{};

  bool is_grey() const;
  /// Appends it as (side, side, channels) numbers from 0 to 1, each the mean of the area that it covers.
  /// There are 3 channels, or 1 for the luminance.
  void append_resized(std::size_t side, std::size_t channels, std::vector<float>& values) const;
};

/// Whether it starts as a PNG or JPEG file does.
bool looks_like_image(std::string_view bytes);
/// Throws, with the cause, if it is neither, is damaged, or has too many pixels.
Image decode_image(std::string_view bytes);

// What decode_image is made of.
Image decode_png(std::string_view bytes);
Image decode_jpeg(std::string_view bytes);
void check_image_size(std::size_t height, std::size_t width);

}  // namespace tanml::meta::detail
