// Convolution and pooling. Each gathers its windows into the rows of a matrix, so their derivatives are those
// of gather and of a product or a reduction.
#include <fmt/format.h>

#include <algorithm>

#include "tanml/autodiff/ops.hpp"

namespace tanml::autodiff {
namespace {

struct Window {
  std::size_t height = 0;
  std::size_t width = 0;
  std::size_t stride = 0;
  std::size_t padding = 0;
};

/// The pixel that each place of each window takes, or −1. `grid` is (images, rows, columns, places).
Tensor window_positions(const Shape& grid, std::size_t height, std::size_t width, const Window& window) {
  std::vector<double> positions;
  positions.reserve(element_count(grid));
  for (std::size_t place = 0; place < grid[0] * grid[1] * grid[2]; ++place) {
    const std::size_t image = place / (grid[1] * grid[2]);
    // In the padding, these wrap round to beyond the image.
    const std::size_t top = place / grid[2] % grid[1] * window.stride - window.padding;
    const std::size_t left = place % grid[2] * window.stride - window.padding;
    for (std::size_t y = top; y != top + window.height; ++y) {
      for (std::size_t x = left; x != left + window.width; ++x)
        positions.push_back(y < height && x < width ? static_cast<double>((image * height + y) * width + x)
                                                    : -1);
    }
  }
  return {{element_count(grid)}, std::move(positions)};
}

/// (n, new height, new width, the pixels of a window, channels)
Var windows_of(std::string_view operation, const Var& images, const Window& window) {
  const Shape shape = images.shape();
  if (shape.size() != 4) {
    throw Error(
        fmt::format("{}: got shape {}, but needs (n, height, width, channels)", operation, to_string(shape)));
  }
  const std::size_t height = shape[1];
  const std::size_t width = shape[2];
  if (window.stride == 0 || window.padding >= std::min(window.height, window.width) ||
      window.height > height + 2 * window.padding || window.width > width + 2 * window.padding) {
    throw Error(fmt::format("{}: a window of {} × {}, with stride {} and padding {}, does not suit shape {}",
                            operation, window.height, window.width, window.stride, window.padding,
                            to_string(shape)));
  }
  const Shape grid{shape[0], (height + 2 * window.padding - window.height) / window.stride + 1,
                   (width + 2 * window.padding - window.width) / window.stride + 1,
                   window.height * window.width};
  const Var pixels = reshape(images, {shape[0] * height * width, shape[3]});

  // A position must be exact in float32, so many images are taken in parts, which share their positions.
  constexpr std::size_t most_pixels = std::size_t{1} << 24;
  const std::size_t at_once = most_pixels / std::max(height * width, grid[1] * grid[2] * grid[3]);
  if (at_once == 0) {
    throw Error(fmt::format("{}: an image of shape {}, or its windows, have more than 2^24 pixels", operation,
                            to_string(shape)));
  }
  std::vector<Var> parts;
  Var positions;
  for (std::size_t first = 0; first < shape[0]; first += at_once) {
    const std::size_t count = std::min(at_once, shape[0] - first);
    if (first == 0 || count < at_once)
      positions =
          images.tape().constant(window_positions({count, grid[1], grid[2], grid[3]}, height, width, window));
    parts.push_back(
        gather(slice(pixels, 0, first * height * width, (first + count) * height * width), positions));
  }
  const Var rows = concatenate(parts, 0);
  return reshape(rows, {grid[0], grid[1], grid[2], grid[3], shape[3]});
}

Window pooling_window(const PoolOptions& options) {
  return {.height = options.size, .width = options.size, .stride = options.stride};
}

}  // namespace

Var convolve(const Var& images, const Var& filters, const ConvolveOptions& options) {
  const Shape bank = filters.shape();
  if (bank.size() != 4 || images.shape().size() != 4 || bank[2] != images.shape()[3]) {
    throw Error(
        fmt::format("convolve: got shapes {} and {}, but needs (n, height, width, channels) and "
                    "(height, width, channels, filters)",
                    to_string(images.shape()), to_string(bank)));
  }
  const Var windows = windows_of("convolve", images, {bank[0], bank[1], options.stride, options.padding});
  const Shape grid = windows.shape();
  const std::size_t terms = grid[3] * grid[4];
  const Var sums =
      matmul(reshape(windows, {windows.size() / terms, terms}), reshape(filters, {terms, bank[3]}));
  return reshape(sums, {grid[0], grid[1], grid[2], bank[3]});
}

Var max_pool(const Var& images, const PoolOptions& options) {
  return max(windows_of("max_pool", images, pooling_window(options)), 3);
}

Var mean_pool(const Var& images, const PoolOptions& options) {
  return mean(windows_of("mean_pool", images, pooling_window(options)), 3);
}

}  // namespace tanml::autodiff
