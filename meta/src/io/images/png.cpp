#include <png.h>
#include <zlib.h>

#include <bit>
#include <memory>
#include <new>
#include <string>
#include <utility>

#include "io/images/exif.hpp"
#include "io/images/sixteen_bits.hpp"
#include "tanml/autodiff/error.hpp"

namespace tanml::meta::detail {
namespace {

[[noreturn]] void refuse_png(const std::string& cause) { throw Error("the PNG image is damaged: " + cause); }

enum class Gamma { ignored, applied };

/// Can read samples as they are stored. libpng's simple interface would pass 16 bits through the file's gamma
/// and multiply them by their opacity, and so merge values that are close.
class DeepPngReader {
 public:
  explicit DeepPngReader(std::string_view bytes) : rest_(bytes) {}
  DeepPngReader(const DeepPngReader&) = delete;
  DeepPngReader& operator=(const DeepPngReader&) = delete;
  ~DeepPngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  /// The image must have 16 bits, and as many pixels. libpng leaves by longjmp, so nothing here may have a
  /// destructor.
  void read(std::span<DeepPixel> pixels, std::size_t width, Gamma gamma) {
    if (info_ == nullptr) throw std::bad_alloc();
    if (setjmp(png_jmpbuf(png_)) != 0) refuse_png(failure_);
    png_set_read_fn(png_, this, give_bytes);
    png_read_info(png_, info_);
    if (gamma == Gamma::applied) png_set_alpha_mode(png_, PNG_ALPHA_PNG, PNG_DEFAULT_sRGB);
    png_set_expand(png_);
    png_set_gray_to_rgb(png_);
    png_set_add_alpha(png_, 0xFFFF, PNG_FILLER_AFTER);
    if (std::endian::native == std::endian::little) png_set_swap(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    if (png_get_rowbytes(png_, info_) != width * sizeof(DeepPixel)) png_error(png_, "unexpected row size");
    for (int pass = 0; pass < passes; ++pass) {
      for (std::size_t start = 0; start < pixels.size(); start += width)
        png_read_row(png_, reinterpret_cast<png_bytep>(&pixels[start]), nullptr);
    }
  }

  /// After reading.
  bool is_interlaced() const { return png_get_interlace_type(png_, info_) != PNG_INTERLACE_NONE; }

 private:
  static void give_bytes(png_structp png, png_bytep to, std::size_t count) {
    std::string_view& rest = static_cast<DeepPngReader*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) png_error(png, "read beyond end of data");
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(to), count));
  }

  static void fail(png_structp png, png_const_charp message) {
    static_cast<DeepPngReader*>(png_get_error_ptr(png))->failure_ = message;
    png_longjmp(png, 1);
  }

  std::string_view rest_;
  std::string failure_;
  png_structp png_ =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, [](png_structp, png_const_charp) {});
  png_infop info_ = png_create_info_struct(png_);
};

/// Empty if there is none that is whole. It may follow the pixels, where libpng would have to decode them
/// again to reach it.
std::string_view exif_chunk(std::string_view file) {
  constexpr std::size_t signature_bytes = 8;
  // A chunk's length and type come before its data, and its checksum after.
  constexpr std::size_t field = 4;
  for (std::size_t at = signature_bytes; at + 3 * field <= file.size();) {
    const auto* chunk = reinterpret_cast<png_const_bytep>(&file[at]);
    const png_uint_32 length = png_get_uint_32(chunk);
    const std::string_view type = file.substr(at + field, field);
    if (length > file.size() - at - 3 * field || type == "IEND") break;
    if (type == "eXIf" &&
        crc32_z(0, chunk + field, field + length) == png_get_uint_32(chunk + 2 * field + length))
      return file.substr(at + 2 * field, length);
    at += 3 * field + length;
  }
  return {};
}

}  // namespace

Image decode_png(std::string_view bytes) {
  png_image file{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, decltype(&png_image_free)> owner(&file, png_image_free);
  if (png_image_begin_read_from_memory(&file, bytes.data(), bytes.size()) == 0) refuse_png(file.message);
  check_image_size(file.height, file.width);
  Image image{file.height, file.width};
  if ((file.format & PNG_FORMAT_FLAG_LINEAR) != 0) {  // It has 16 bits.
    std::vector<DeepPixel> pixels(image.height * image.width);
    DeepPngReader reader(bytes);
    reader.read(pixels, image.width, Gamma::ignored);
    if (stretch_on_white(pixels)) {
      image.rgb = to_eight_bits(pixels);
    } else if (reader.is_interlaced()) {
      // The simple interface of Debian's libpng 1.6.39 mixes up the rows of these.
      DeepPngReader(bytes).read(pixels, image.width, Gamma::applied);
      image.rgb = to_eight_bits(pixels);
    }
  }
  if (image.rgb.empty()) {
    // Or else 16 bits would be taken for linear light, and come out brighter than the same picture in 8.
    file.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    file.format = PNG_FORMAT_RGB;
    image.rgb.resize(3 * image.height * image.width);
    const png_color white{255, 255, 255};
    if (png_image_finish_read(&file, &white, image.rgb.data(), 0, nullptr) == 0) refuse_png(file.message);
  }
  return turned_upright(std::move(image), exif_chunk(bytes));
}

}  // namespace tanml::meta::detail
