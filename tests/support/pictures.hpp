// Image files, written by libpng and libjpeg.
#pragma once

#include <cstdio>
// jpeglib.h needs that first.
#include <jpeglib.h>
#include <png.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

namespace tanml::test {

/// `rows` are packed as the colour type and the depth say. A palette image has red, then blue.
inline std::string png_file(unsigned width, int colour_type, int depth, std::vector<std::string> rows,
                            int interlace = PNG_INTERLACE_NONE) {
  std::string bytes;
  png_structp writer = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(writer);
  const auto append = [](png_structp from, png_bytep data, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(from))->append(reinterpret_cast<char*>(data), size);
  };
  png_set_write_fn(writer, &bytes, append, [](png_structp) {});
  png_set_IHDR(writer, info, width, static_cast<unsigned>(rows.size()), depth, colour_type, interlace, 0, 0);
  const std::vector<png_color> palette{{255, 0, 0}, {0, 0, 255}};
  if (colour_type == PNG_COLOR_TYPE_PALETTE) png_set_PLTE(writer, info, palette.data(), 2);
  png_write_info(writer, info);
  for (int pass = png_set_interlace_handling(writer); pass > 0; --pass) {
    for (std::string& row : rows) png_write_row(writer, reinterpret_cast<png_bytep>(row.data()));
  }
  png_write_end(writer, nullptr);
  png_destroy_write_struct(&writer, &info);
  return bytes;
}

/// `rows` have 1 (grey), 3 (RGB) or 4 (CMYK) bytes for each pixel.
inline std::string jpeg_file(unsigned width, std::vector<std::string> rows, const std::string& exif = {}) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct writer{.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&writer);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&writer, &buffer, &size);
  writer.image_width = width;
  writer.image_height = static_cast<unsigned>(rows.size());
  writer.input_components = static_cast<int>(rows.front().size() / width);
  writer.in_color_space = writer.input_components == 1   ? JCS_GRAYSCALE
                          : writer.input_components == 3 ? JCS_RGB
                                                         : JCS_CMYK;
  jpeg_set_defaults(&writer);
  jpeg_set_quality(&writer, 100, TRUE);
  jpeg_start_compress(&writer, TRUE);
  if (!exif.empty())
    jpeg_write_marker(&writer, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()),
                      static_cast<unsigned>(exif.size()));
  for (std::string& row : rows) {
    auto* start = reinterpret_cast<JSAMPROW>(row.data());
    jpeg_write_scanlines(&writer, &start, 1);
  }
  jpeg_finish_compress(&writer);
  jpeg_destroy_compress(&writer);
  std::string bytes(reinterpret_cast<char*>(buffer), size);
  std::free(buffer);
  return bytes;
}

/// A grey 8 × 8 image: a pattern that goes with the class, but for one pixel that goes with the copy.
inline std::string character_file(unsigned character, unsigned copy) {
  std::vector<std::string> rows(8);
  std::uint64_t bits = (character + 1) * 0x9E3779B97F4A7C15 ^ (std::uint64_t{1} << copy);
  for (unsigned pixel = 0; pixel < 64; ++pixel, bits >>= 1)
    rows[pixel / 8] += (bits & 1) != 0 ? '\xFF' : '\0';
  return png_file(8, PNG_COLOR_TYPE_GRAY, 8, rows);
}

}  // namespace tanml::test
