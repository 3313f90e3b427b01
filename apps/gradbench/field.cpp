#include "gradbench/field.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace tanml::apps::gradbench {

using autodiff::Shape;
using autodiff::Tensor;

namespace {

bool is_whole_within(double number, double least, double most) {
  return number == std::floor(number) && number >= least && number <= most;
}

Json lists_from_axis(const Tensor& tensor, std::size_t axis, std::size_t& position) {
  if (axis == tensor.shape().size()) {
    const double number = tensor[position++];
    if (!std::isfinite(number)) throw Error(fmt::format("the result holds {}, which JSON cannot", number));
    return number;
  }
  Json list = Json::array();
  while (list.size() < tensor.shape()[axis]) list.push_back(lists_from_axis(tensor, axis + 1, position));
  return list;
}

}  // namespace

void Field::refuse(const std::string& complaint) const {
  throw Error(fmt::format("{} {}", name_.empty() ? "the message" : name_, complaint));
}

Field Field::operator[](const std::string& key) const {
  if (!json_->is_object()) refuse("is not an object");
  if (!has(key)) refuse(fmt::format("has no {:?}", key));
  return {json_->at(key), name_.empty() ? key : name_ + "." + key};
}

std::string Field::text() const {
  if (!json_->is_string()) refuse("is not a string");
  return json_->get<std::string>();
}

bool Field::flag() const {
  if (!json_->is_boolean()) refuse("is neither true nor false");
  return json_->get<bool>();
}

double Field::number() const {
  if (!json_->is_number()) refuse("is not a number");
  return json_->get<double>();
}

std::size_t Field::count(std::size_t least, std::size_t most) const {
  if (!is_whole_within(number(), static_cast<double>(least), static_cast<double>(most))) {
    refuse(fmt::format("is {}, but must be a whole number from {} to {}", number(), least, most));
  }
  return static_cast<std::size_t>(number());
}

Tensor Field::tensor(Shape shape) const {
  std::vector<double> values;
  read(shape, 0, values);
  return {std::move(shape), std::move(values)};
}

Tensor Field::positions(const Shape& shape, std::size_t end, int least) const {
  Tensor result = tensor(shape);
  const double most = static_cast<double>(end) - 1;
  for (const double position : result.values<double>()) {
    if (!is_whole_within(position, least, most)) {
      refuse(fmt::format("holds {}, but may hold only whole numbers from {} to {}", position, least, most));
    }
  }
  return result;
}

void Field::read(Shape& shape, std::size_t axis, std::vector<double>& values) const {
  if (axis == shape.size()) return values.push_back(number());
  if (!json_->is_array()) refuse("is not a list");
  if (shape[axis] == any_length) {
    if (empty()) refuse("is empty");
    shape[axis] = json_->size();
  }
  if (json_->size() != shape[axis]) {
    refuse(fmt::format("has length {}, but must have length {}", json_->size(), shape[axis]));
  }
  for (std::size_t i = 0; i < shape[axis]; ++i) {
    const Json& item = (*json_)[i];
    // Naming each of a million numbers would take longer than reading them.
    if (axis + 1 == shape.size() && item.is_number()) {
      values.push_back(item.get<double>());
    } else {
      Field(item, fmt::format("{}[{}]", name_, i)).read(shape, axis + 1, values);
    }
  }
}

Json nested_lists(const Tensor& tensor) {
  std::size_t position = 0;
  return lists_from_axis(tensor, 0, position);
}

}  // namespace tanml::apps::gradbench
