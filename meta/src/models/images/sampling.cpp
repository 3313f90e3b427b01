#include "models/images/sampling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tanml::meta::detail {
namespace {

std::size_t box_width(const Tensor& images, std::size_t size) {
  return std::max<std::size_t>(images.shape()[1] / size, 1);
}

/// Replaces each number by the mean of `box` from it on, along an axis whose neighbours are `step` apart.
void smooth_along(std::span<float> values, std::size_t step, std::size_t length, std::size_t box) {
  for (std::size_t start = 0; start < values.size(); start += step * length) {
    for (std::size_t place = 0; place < length; ++place) {
      for (std::size_t i = start; i < start + step; ++i) {
        float total = 0;
        for (std::size_t k = 0; k < box; ++k) total += values[i + std::min(place + k, length - 1) * step];
        values[i + place * step] = total / static_cast<float>(box);
      }
    }
  }
}

void standardise(std::span<float> values) {
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    sum += value;
    squares += value * value;
  }
  const double mean = sum / static_cast<double>(values.size());
  const double mean_square = squares / static_cast<double>(values.size());
  const double variance = mean_square - mean * mean;
  // A blank image stays blank, rather than show its rounding errors.
  const double scale = variance > 1e-10 * mean_square ? 1 / std::sqrt(variance) : 0;
  for (float& value : values) value = static_cast<float>((value - mean) * scale);
}

}  // namespace

AffineMap AffineMap::then(const AffineMap& other) const {
  const auto& [a, b, c, d] = other.matrix;
  return {{a * matrix[0] + b * matrix[2], a * matrix[1] + b * matrix[3], c * matrix[0] + d * matrix[2],
           c * matrix[1] + d * matrix[3]},
          {a * shift[0] + b * shift[1] + other.shift[0], c * shift[0] + d * shift[1] + other.shift[1]}};
}

Tensor smoothed(Tensor images, std::size_t size, std::string_view what) {
  const autodiff::Shape shape = images.shape();
  if (shape.size() != 4 || shape[1] != shape[2] || shape[1] * shape[3] == 0) {
    throw Error(fmt::format("{} have shape {}, but must have (n, side, side, channels)", what,
                            autodiff::to_string(shape)));
  }
  if (images.precision() != autodiff::Precision::float32) images = images.to(autodiff::Precision::float32);
  const std::span<float> values = images.values<float>();
  if (!std::all_of(values.begin(), values.end(), [](float value) { return std::isfinite(value); }))
    throw Error(fmt::format("{} hold a number that is not finite", what));
  if (const std::size_t box = box_width(images, size); box > 1) {
    smooth_along(values, shape[3], shape[2], box);
    smooth_along(values, shape[2] * shape[3], shape[1], box);
  }
  return images;
}

void sample(const Tensor& images, std::size_t index, const AffineMap& map, std::size_t size,
            std::span<float> to) {
  const std::size_t side = images.shape()[1];
  const std::size_t channels = images.shape()[3];
  const float* image = &images.values<float>()[index * side * side * channels];
  const double half = static_cast<double>(side) / 2;
  const double centre = half - static_cast<double>(box_width(images, size)) / 2;
  const auto coordinate = [step = 2 / static_cast<double>(size)](std::size_t pixel) {
    return (static_cast<double>(pixel) + 0.5) * step - 1;
  };
  struct Between {
    std::size_t first;
    std::size_t second;
    float share;
  };
  const auto between = [&](double place) {
    const double pixel = std::clamp(centre + half * place, 0.0, 2 * half - 1);
    const auto first = static_cast<std::size_t>(static_cast<int>(pixel));
    return Between{first, std::min(first + 1, side - 1), static_cast<float>(pixel - static_cast<int>(pixel))};
  };

  float* out = to.data();
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t column = 0; column < size; ++column) {
      const Between x =
          between(map.matrix[0] * coordinate(column) + map.matrix[1] * coordinate(row) + map.shift[0]);
      const Between y =
          between(map.matrix[2] * coordinate(column) + map.matrix[3] * coordinate(row) + map.shift[1]);
      for (std::size_t channel = 0; channel < channels; ++channel) {
        const auto across = [&](std::size_t line) {
          const float* start = image + line * side * channels + channel;
          return start[x.first * channels] +
                 x.share * (start[x.second * channels] - start[x.first * channels]);
        };
        const float above = across(y.first);
        *out++ = above + y.share * (across(y.second) - above);
      }
    }
  }
  standardise(to);
}

}  // namespace tanml::meta::detail
