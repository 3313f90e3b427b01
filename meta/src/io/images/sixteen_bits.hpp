// From 16 bits to the 8 of an Image, without losing a picture that uses few of their values.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tanml::meta::detail {

/// Red, green, blue and opacity.
using DeepPixel = std::array<std::uint16_t, 4>;

/// Red, green and blue, laid on white, if the values lie in a narrow band, as instruments give. One map
/// stretches all three from black to white. It overwrites the pixels.
std::optional<std::vector<std::uint8_t>> stretched_to_eight_bits(std::span<DeepPixel> pixels);

}  // namespace tanml::meta::detail
