#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "tanml/autodiff/error.hpp"

namespace tanml::autodiff {

/// The length of each axis, outermost first. A scalar has no axes.
using Shape = std::vector<std::size_t>;

/// Throws for more than 2^40 elements.
std::size_t element_count(const Shape& shape);

/// For example "(3, 2)".
std::string to_string(const Shape& shape);
/// A list in braces is a shape, though an empty one could also make a tensor.
inline std::string to_string(std::initializer_list<std::size_t> shape) { return to_string(Shape(shape)); }

enum class Precision { float32, float64 };

/// Numbers in host memory, in row-major order.
class Tensor {
 public:
  /// An empty vector.
  Tensor() = default;
  /// Throws unless there is one value for each element of the shape.
  Tensor(Shape shape, std::vector<double> values);
  Tensor(Shape shape, std::vector<float> values);
  Tensor(Shape shape, std::initializer_list<double> values);

  static Tensor full(Shape shape, double value, Precision precision = Precision::float64);

  const Shape& shape() const { return shape_; }
  std::size_t size() const;
  Precision precision() const { return values_.index() == 0 ? Precision::float64 : Precision::float32; }

  /// The element at a row-major position, in either precision. Throws past the end.
  double operator[](std::size_t position) const;
  /// The element with one index for each axis, in either precision. Throws if there is none.
  double at(const std::vector<std::size_t>& indices) const;
  /// t(i, j) is t.at({i, j}).
  double operator()(std::integral auto... indices) const {
    return at({static_cast<std::size_t>(indices)...});
  }
  /// Overwrites that element, rounding to the tensor's precision.
  void set(const std::vector<std::size_t>& indices, double value);
  /// The only element. Throws if there are more.
  double item() const;

  /// The elements in place. Throws unless T, float or double, is the tensor's precision.
  template <class T>
  std::span<const T> values() const;
  template <class T>
  std::span<T> values();

  /// A copy in the given precision.
  Tensor to(Precision precision) const;

  /// Same shape, precision and values.
  bool operator==(const Tensor&) const = default;

 private:
  void check_size() const;

  Shape shape_{0};
  std::variant<std::vector<double>, std::vector<float>> values_;
};

/// The numbers in nested brackets, a row to a line, to 8 digits (7 in float32). A scalar is the bare number.
/// Of more than 1,000 elements, only the first and last three along each axis are shown.
std::string to_string(const Tensor& tensor);
std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace tanml::autodiff
