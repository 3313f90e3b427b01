#include "tanml/autodiff/tensor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <ostream>
#include <utility>

namespace tanml::autodiff {
namespace {

std::size_t position_of(const std::vector<std::size_t>& indices, const Shape& shape) {
  if (!std::ranges::equal(indices, shape, std::less())) {
    // A negative index reads better as it was written.
    const std::vector<std::ptrdiff_t> written(indices.begin(), indices.end());
    throw Error(
        fmt::format("a tensor of shape {} has no element ({})", to_string(shape), fmt::join(written, ", ")));
  }
  std::size_t position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) position = position * shape[axis] + indices[axis];
  return position;
}

/// The part of a tensor that is the `block`th of those that span the axes from `axis` on. `show` makes the
/// text of the element at a position.
std::string nested_text(const Tensor& tensor, std::size_t axis, std::size_t block,
                        const std::function<std::string(std::size_t)>& show) {
  constexpr std::size_t most_in_full = 1000;  // As in NumPy.
  constexpr std::size_t edge = 3;
  const Shape& shape = tensor.shape();
  if (axis == shape.size()) return show(block);
  const bool shortened = tensor.size() > most_in_full && shape[axis] > 2 * edge;
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < shape[axis]; ++index) {
    if (shortened && index == edge) {
      parts.emplace_back("...");
      index = shape[axis] - edge;
    }
    parts.push_back(nested_text(tensor, axis + 1, block * shape[axis] + index, show));
  }
  const std::size_t breaks = shape.size() - 1 - axis;
  const std::string separator = "," + std::string(breaks, '\n') + std::string(breaks > 0 ? axis + 1 : 1, ' ');
  return fmt::format("[{}]", fmt::join(parts, separator));
}

}  // namespace

std::size_t element_count(const Shape& shape) {
  constexpr std::size_t limit = std::size_t{1} << 40;
  std::size_t count = 1;
  for (const std::size_t length : shape) {
    if (__builtin_mul_overflow(count, length, &count) || count > limit) {
      throw Error(fmt::format("shape {} has more than 2^40 elements", to_string(shape)));
    }
  }
  return count;
}

std::string to_string(const Shape& shape) { return fmt::format("({})", fmt::join(shape, ", ")); }

Tensor::Tensor(Shape shape, std::vector<double> values)
    : shape_(std::move(shape)), values_(std::move(values)) {
  check_size();
}

Tensor::Tensor(Shape shape, std::vector<float> values)
    : shape_(std::move(shape)), values_(std::move(values)) {
  check_size();
}

Tensor::Tensor(Shape shape, std::initializer_list<double> values)
    : Tensor(std::move(shape), std::vector<double>(values)) {}

void Tensor::check_size() const {
  if (size() == element_count(shape_)) return;
  throw Error(fmt::format("a tensor of shape {} needs {} values, but got {}", to_string(shape_),
                          element_count(shape_), size()));
}

Tensor Tensor::full(Shape shape, double value, Precision precision) {
  const std::size_t count = element_count(shape);
  if (precision == Precision::float64) return {std::move(shape), std::vector<double>(count, value)};
  return {std::move(shape), std::vector<float>(count, static_cast<float>(value))};
}

std::size_t Tensor::size() const {
  return std::visit([](const auto& values) { return values.size(); }, values_);
}

double Tensor::operator[](std::size_t position) const {
  if (position >= size()) {
    throw Error(
        fmt::format("position {} is past the end of a tensor of shape {}", position, to_string(shape_)));
  }
  return std::visit([&](const auto& values) -> double { return values[position]; }, values_);
}

double Tensor::at(const std::vector<std::size_t>& indices) const {
  return (*this)[position_of(indices, shape_)];
}

void Tensor::set(const std::vector<std::size_t>& indices, double value) {
  const std::size_t position = position_of(indices, shape_);
  std::visit([&]<class T>(std::vector<T>& values) { values[position] = static_cast<T>(value); }, values_);
}

double Tensor::item() const {
  if (size() != 1) throw Error(fmt::format("a tensor of shape {} is not one number", to_string(shape_)));
  return (*this)[0];
}

template <class T>
std::span<const T> Tensor::values() const {
  if (const auto* held = std::get_if<std::vector<T>>(&values_)) return *held;
  throw Error(fmt::format("the tensor is not in float{}: convert it with to() first", 8 * sizeof(T)));
}

template <class T>
std::span<T> Tensor::values() {
  const std::span<const T> held = std::as_const(*this).values<T>();
  return {const_cast<T*>(held.data()), held.size()};
}

template std::span<const float> Tensor::values() const;
template std::span<const double> Tensor::values() const;
template std::span<float> Tensor::values();
template std::span<double> Tensor::values();

Tensor Tensor::to(Precision precision) const {
  return std::visit(
      [&](const auto& values) -> Tensor {
        if (precision == Precision::float64)
          return {shape_, std::vector<double>(values.begin(), values.end())};
        return {shape_, std::vector<float>(values.begin(), values.end())};
      },
      values_);
}

std::string to_string(const Tensor& tensor) {
  if (tensor.size() == 0) return "[]";
  const int digits = tensor.precision() == Precision::float32 ? 7 : 8;
  std::size_t width = 0;
  const auto show = [&](std::size_t position) {
    const double value = tensor[position];
    // The sign of a NaN means nothing, and differs between processors.
    std::string text = fmt::format("{:>{}.{}g}", std::isnan(value) ? std::abs(value) : value, width, digits);
    if (tensor.shape().size() > 1) width = text.size();
    return text;
  };
  // The first pass finds the width that lines up the columns.
  nested_text(tensor, 0, 0, show);
  return nested_text(tensor, 0, 0, show);
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) { return stream << to_string(tensor); }

}  // namespace tanml::autodiff
