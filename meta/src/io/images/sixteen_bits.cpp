#include "io/images/sixteen_bits.hpp"

#include <algorithm>
#include <cmath>

namespace tanml::meta::detail {
namespace {

constexpr unsigned deep_white = 0xFFFF;
/// What 1 of 255 is worth.
constexpr unsigned deep_step = deep_white / 0xFF;

std::span<std::uint16_t, 3> colour_of(DeepPixel& pixel) { return std::span(pixel).first<3>(); }

/// Whether so few pixels have this value in a channel that they are a sensor's dead or hot ones.
bool is_stuck_at(std::span<DeepPixel> pixels, unsigned value) {
  constexpr std::ptrdiff_t pixels_per_stuck_one = 200;
  const auto has_it = [&](DeepPixel& pixel) {
    return pixel.back() > 0 && std::ranges::count(colour_of(pixel), value) > 0;
  };
  return pixels_per_stuck_one * std::ranges::count_if(pixels, has_it) <= std::ssize(pixels);
}

/// Returns whether there was one. After a stretch, the ends of the scale are the picture's own, and not
/// stuck.
bool stretch_narrow_band(std::span<DeepPixel> pixels, bool stretched) {
  // A wider band keeps 64 levels or more as it is. Data of 14 bits or fewer is never wider.
  constexpr unsigned widest_band = deep_white / 4;
  const bool dead = !stretched && is_stuck_at(pixels, 0);
  const bool hot = !stretched && is_stuck_at(pixels, deep_white);
  unsigned low = deep_white;
  unsigned high = 0;
  bool fits_eight_bits = true;
  for (DeepPixel& pixel : pixels) {
    if (pixel.back() == 0) continue;
    for (const unsigned value : colour_of(pixel)) {
      if ((dead && value == 0) || (hot && value == deep_white)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
      fits_eight_bits = fits_eight_bits && value % deep_step == 0;
    }
  }
  if (fits_eight_bits || high == low || high - low > widest_band) return false;
  for (DeepPixel& pixel : pixels) {
    for (std::uint16_t& value : colour_of(pixel))
      value = static_cast<std::uint16_t>((std::clamp<unsigned>(value, low, high) - low) * deep_white /
                                         (high - low));
  }
  return true;
}

/// It mixes light rather than values, as libpng does for 8 bits.
void lay_on_white(DeepPixel& pixel) {
  constexpr double display_gamma = 2.2;
  if (pixel.back() == deep_white) return;
  const double opacity = static_cast<double>(pixel.back()) / deep_white;
  for (std::uint16_t& value : colour_of(pixel)) {
    const double own = std::pow(static_cast<double>(value) / deep_white, display_gamma);
    const double mixed = std::pow(opacity * own + 1 - opacity, 1 / display_gamma);
    value = static_cast<std::uint16_t>(std::lround(deep_white * mixed));
  }
  pixel.back() = deep_white;
}

}  // namespace

bool stretch_on_white(std::span<DeepPixel> pixels) {
  // Before the white of transparency widens the band, and again for a picture that lies in the opacity.
  const bool stretched = stretch_narrow_band(pixels, false);
  std::ranges::for_each(pixels, lay_on_white);
  return stretch_narrow_band(pixels, stretched) || stretched;
}

std::vector<std::uint8_t> to_eight_bits(std::span<DeepPixel> pixels) {
  std::vector<std::uint8_t> rgb;
  rgb.reserve(3 * pixels.size());
  for (DeepPixel& pixel : pixels) {
    lay_on_white(pixel);
    for (const unsigned value : colour_of(pixel))
      rgb.push_back(static_cast<std::uint8_t>((value + deep_step / 2) / deep_step));
  }
  return rgb;
}

}  // namespace tanml::meta::detail
