#include <png.h>

#include <memory>
#include <string>

#include "io/images/image.hpp"
#include "tanml/autodiff/error.hpp"

namespace tanml::meta::detail {

Image decode_png(std::string_view bytes) {
  png_image file{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, decltype(&png_image_free)> owner(&file, png_image_free);
  const auto check = [&](int succeeded) {
    if (succeeded == 0) throw Error(std::string("the PNG image is damaged: ") + file.message);
  };
  check(png_image_begin_read_from_memory(&file, bytes.data(), bytes.size()));
  check_image_size(file.height, file.width);
  // Or else 16 bits would be taken for linear light, and come out brighter than the same picture in 8.
  file.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  file.format = PNG_FORMAT_RGB;
  Image image{file.height, file.width, std::vector<std::uint8_t>(std::size_t{3} * file.height * file.width)};
  const png_color white{255, 255, 255};
  check(png_image_finish_read(&file, &white, image.rgb.data(), 0, nullptr));
  return image;
}

}  // namespace tanml::meta::detail
