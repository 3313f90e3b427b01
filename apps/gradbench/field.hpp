#pragma once

#include <cstddef>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tanml/autodiff/tensor.hpp"

namespace tanml::apps::gradbench {

using Json = nlohmann::json;

/// In the shape that a field must have, an axis of any length but 0.
inline constexpr auto any_length = static_cast<std::size_t>(-1);

/// A part of a message, which must outlive it. Each reading is checked, and an error names the part, as in
/// "input.x[2] is not a number".
class Field {
 public:
  explicit Field(const Json& message) : json_(&message) {}

  Field operator[](const std::string& key) const;
  bool has(const std::string& key) const { return json_->contains(key); }
  bool empty() const { return json_->empty(); }

  std::string text() const;
  bool flag() const;
  double number() const;
  /// A whole number. The default limit is the engine's for the steps of a loop and the rows of a gather.
  std::size_t count(std::size_t least, std::size_t most = std::size_t{1} << 24) const;
  /// Nested lists of numbers.
  autodiff::Tensor tensor(autodiff::Shape shape) const;
  /// Nested lists of whole numbers from `least` to below `end`.
  autodiff::Tensor positions(const autodiff::Shape& shape, std::size_t end, int least = 0) const;

  /// Throws an Error that has the part's name, then the complaint.
  [[noreturn]] void refuse(const std::string& complaint) const;

 private:
  Field(const Json& json, std::string name) : json_(&json), name_(std::move(name)) {}

  void read(autodiff::Shape& shape, std::size_t axis, std::vector<double>& values) const;

  const Json* json_;
  std::string name_;
};

/// Nested lists, or a number for a scalar. Throws for NaN and infinity, which JSON lacks.
Json nested_lists(const autodiff::Tensor& tensor);

}  // namespace tanml::apps::gradbench
