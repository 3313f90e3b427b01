// From 16 bits to the 8 of an Image, without losing a picture that uses few of their values.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace tanml::meta::detail {

/// Red, green, blue and opacity.
using DeepPixel = std::array<std::uint16_t, 4>;

/// Lays the pixels on white, and returns whether their values lay in a narrow band, as instruments give. If
/// so, one map has stretched all three channels from black to white.
bool stretch_on_white(std::span<DeepPixel> pixels);

/// Red, green and blue, laid on white. It overwrites the pixels.
std::vector<std::uint8_t> to_eight_bits(std::span<DeepPixel> pixels);

}  // namespace tanml::meta::detail
