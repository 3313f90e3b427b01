// jpeglib.h needs these first.
#include <cstddef>
#include <cstdio>
//
#include <jpeglib.h>
// Its codes depend on the version that jpeglib.h defines.
#include <jerror.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <memory>
#include <string>

#include "io/images/image.hpp"
#include "tanml/autodiff/error.hpp"

namespace tanml::meta::detail {
namespace {

/// libjpeg reports a failure by a call that must not return.
struct JpegFailures {
  jpeg_error_mgr manager;
  std::jmp_buf back;
};

[[noreturn]] void leave_libjpeg(j_common_ptr decoder) {
  std::longjmp(reinterpret_cast<JpegFailures*>(decoder->err)->back, 1);
}

/// It would only warn of missing or corrupt data, and fill the rest with grey.
void refuse_lost_data(j_common_ptr decoder, int level) {
  const int code = decoder->err->msg_code;
  // Some phones write a scan header with wrong values in fields that a sequential image does not use.
  const bool harmless =
      code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL;
  if (level < 0 && !harmless) leave_libjpeg(decoder);
}

/// Calls libjpeg in `steps`, which may hold nothing that has a destructor.
template <class Steps>
void call_libjpeg(jpeg_decompress_struct& decoder, JpegFailures& failures, const Steps& steps) {
  if (setjmp(failures.back) == 0) return steps();
  std::array<char, JMSG_LENGTH_MAX> message{};
  failures.manager.format_message(reinterpret_cast<j_common_ptr>(&decoder), message.data());
  throw Error(std::string("the JPEG image is damaged: ") + message.data());
}

/// Exif's number for how a camera was held, from 1 (upright) to 8.
std::size_t orientation_of(const jpeg_decompress_struct& decoder) {
  constexpr std::string_view exif("Exif\0\0", 6);
  constexpr std::size_t orientation_tag = 0x112;
  constexpr std::size_t entry_bytes = 12;
  for (jpeg_saved_marker_ptr marker = decoder.marker_list; marker != nullptr; marker = marker->next) {
    std::string_view tiff(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (!tiff.starts_with(exif)) continue;
    tiff.remove_prefix(exif.size());
    const auto number = [&](std::size_t at, std::size_t bytes) {
      std::size_t value = 0;
      for (std::size_t i = 0; i < bytes && at + bytes <= tiff.size(); ++i)
        value = value << 8 | static_cast<unsigned char>(tiff[at + (tiff.front() == 'M' ? i : bytes - 1 - i)]);
      return value;
    };
    const std::size_t directory = number(4, 4);
    for (std::size_t entry = 0; entry < number(directory, 2); ++entry) {
      const std::size_t at = directory + 2 + entry * entry_bytes;
      if (number(at, 2) == orientation_tag && number(at + 8, 2) <= 8)
        return std::max<std::size_t>(number(at + 8, 2), 1);
    }
  }
  return 1;
}

/// `pixels` has 3 components, or the 4 of CMYK, which JPEG files hold inverted.
Image turned_upright(const std::vector<std::uint8_t>& pixels, std::size_t height, std::size_t width,
                     std::size_t orientation) {
  const std::size_t components = pixels.size() / (height * width);
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image image{transposed ? width : height, transposed ? height : width};
  image.rgb.reserve(3 * height * width);
  for (std::size_t row = 0; row < image.height; ++row) {
    for (std::size_t column = 0; column < image.width; ++column) {
      const std::size_t y = transposed ? column : row;
      const std::size_t x = transposed ? row : column;
      const std::uint8_t* pixel =
          &pixels[((from_bottom ? height - 1 - y : y) * width + (from_right ? width - 1 - x : x)) *
                  components];
      for (std::size_t i = 0; i < 3; ++i)
        image.rgb.push_back(components == 3 ? pixel[i]
                                            : static_cast<std::uint8_t>(pixel[i] * pixel[3] / 255));
    }
  }
  return image;
}

}  // namespace

Image decode_jpeg(std::string_view bytes) {
  jpeg_decompress_struct decoder{};
  JpegFailures failures{};
  decoder.err = jpeg_std_error(&failures.manager);
  failures.manager.error_exit = leave_libjpeg;
  failures.manager.emit_message = refuse_lost_data;
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> owner(
      &decoder, jpeg_destroy_decompress);
  call_libjpeg(decoder, failures, [&] {
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_save_markers(&decoder, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&decoder, TRUE);
  });
  check_image_size(decoder.image_height, decoder.image_width);
  const bool inks = decoder.num_components == 4;
  decoder.out_color_space = inks ? JCS_CMYK : JCS_RGB;
  const std::size_t row_bytes = std::size_t{decoder.image_width} * (inks ? 4 : 3);
  std::vector<std::uint8_t> pixels(decoder.image_height * row_bytes);
  call_libjpeg(decoder, failures, [&] {
    jpeg_start_decompress(&decoder);
    while (decoder.output_scanline < decoder.output_height) {
      JSAMPROW row = &pixels[decoder.output_scanline * row_bytes];
      jpeg_read_scanlines(&decoder, &row, 1);
    }
  });
  return turned_upright(pixels, decoder.image_height, decoder.image_width, orientation_of(decoder));
}

}  // namespace tanml::meta::detail
