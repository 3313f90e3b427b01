#include "io/images/image.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tanml/autodiff/error.hpp"

namespace tanml::meta::detail {
namespace {

bool is_png(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }

/// Calls visit(old pixel, its share of the new) for each pixel that a new one overlaps along an axis.
template <class Visit>
void for_each_overlap(std::size_t pixel, std::size_t side, std::size_t length, Visit visit) {
  // In units of which an old pixel has `side` and a new one `length`.
  const std::size_t begin = pixel * length;
  const std::size_t end = begin + length;
  for (std::size_t old = begin / side; old * side < end; ++old) {
    const std::size_t overlap = std::min(end, (old + 1) * side) - std::max(begin, old * side);
    visit(old, static_cast<float>(overlap) / static_cast<float>(length));
  }
}

}  // namespace

bool Image::is_grey() const {
  for (std::size_t i = 0; i < rgb.size(); i += 3) {
    if (rgb[i] != rgb[i + 1] || rgb[i] != rgb[i + 2]) return false;
  }
  return true;
}

void Image::append_resized(std::size_t side, std::size_t channels, std::vector<float>& values) const {
  std::vector<float> line(3 * width);
  for (std::size_t row = 0; row < side; ++row) {
    std::fill(line.begin(), line.end(), 0);
    for_each_overlap(row, side, height, [&](std::size_t y, float share) {
      for (std::size_t i = 0; i < line.size(); ++i)
        line[i] += share / 255 * static_cast<float>(rgb[y * line.size() + i]);
    });
    for (std::size_t column = 0; column < side; ++column) {
      std::array<float, 3> colour{};
      for_each_overlap(column, side, width, [&](std::size_t x, float share) {
        for (std::size_t i = 0; i < 3; ++i) colour[i] += share * line[3 * x + i];
      });
      if (channels == 1) colour[0] = 0.299F * colour[0] + 0.587F * colour[1] + 0.114F * colour[2];
      values.insert(values.end(), colour.begin(), colour.begin() + channels);
    }
  }
}

bool looks_like_image(std::string_view bytes) { return is_png(bytes) || bytes.starts_with("\xFF\xD8\xFF"); }

Image decode_image(std::string_view bytes) {
  if (!looks_like_image(bytes)) throw Error("it is not a PNG or JPEG image");
  return is_png(bytes) ? decode_png(bytes) : decode_jpeg(bytes);
}

void check_image_size(std::size_t height, std::size_t width) {
  if (height * width > max_image_pixels)
    throw Error(
        fmt::format("it has {} × {} pixels, but the limit is {} in all", width, height, max_image_pixels));
}

}  // namespace tanml::meta::detail
