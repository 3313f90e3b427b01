// From stored images to a predictor's inputs.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "tanml/meta/task.hpp"

namespace tanml::meta::detail {

/// Takes a place in the result to one in the stored image. Both go from −1 to 1 across.
struct AffineMap {
  std::array<double, 4> matrix{1, 0, 0, 1};
  std::array<double, 2> shift{};

  /// This map, and then the other.
  AffineMap then(const AffineMap& other) const;
};

/// In float32, with each pixel the mean of as many as make one at the new size. `what` is for messages: it
/// throws unless the images are (n, side, side, channels) and finite.
Tensor smoothed(Tensor images, std::size_t size, std::string_view what);

/// Writes one of some smoothed images at the new size, with mean 0 and variance 1. Beyond its edges, an image
/// repeats them.
void sample(const Tensor& images, std::size_t index, const AffineMap& map, std::size_t size,
            std::span<float> to);

}  // namespace tanml::meta::detail
