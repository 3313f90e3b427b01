// jpeglib.h needs these first.
#include <cstddef>
#include <cstdio>
//
#include <jpeglib.h>
// Its codes depend on the version that jpeglib.h defines.
#include <jerror.h>

#include <array>
#include <csetjmp>
#include <memory>
#include <string>
#include <utility>

#include "io/images/exif.hpp"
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

/// Empty if there is none. It lives as long as the decoder.
std::string_view exif_marker(const jpeg_decompress_struct& decoder) {
  for (jpeg_saved_marker_ptr marker = decoder.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(exif_header)) return data;
  }
  return {};
}

/// JPEG files hold CMYK inverted.
std::vector<std::uint8_t> rgb_of_inks(const std::vector<std::uint8_t>& inks) {
  std::vector<std::uint8_t> rgb;
  rgb.reserve(inks.size() / 4 * 3);
  for (std::size_t at = 0; at < inks.size(); at += 4) {
    for (std::size_t i = 0; i < 3; ++i)
      rgb.push_back(static_cast<std::uint8_t>(inks[at + i] * inks[at + 3] / 255));
  }
  return rgb;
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
  if (inks) pixels = rgb_of_inks(pixels);
  return turned_upright({decoder.image_height, decoder.image_width, std::move(pixels)}, exif_marker(decoder));
}

}  // namespace tanml::meta::detail
