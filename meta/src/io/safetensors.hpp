// The safetensors format: the length of a JSON header, the header, and then the tensors' bytes.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tanml/autodiff/tensor.hpp"

namespace tanml::meta::detail {

inline constexpr std::size_t max_header_bytes = 16 << 20;

using Tensors = std::map<std::string, autodiff::Tensor>;

struct Safetensors {
  std::map<std::string, std::string> metadata;
  Tensors tensors;

  bool operator==(const Safetensors&) const = default;
};

std::string encode_safetensors(const Safetensors& contents);

/// Reads float32 and float64 tensors. Throws unless they account for every byte of the input.
Safetensors decode_safetensors(std::istream& input);

/// Several sets of tensors share a file by a prefix to their names, such as "target0.".
void add_tensors(const Tensors& tensors, const std::string& prefix, Safetensors& contents);
Tensors tensors_under(const std::string& prefix, const Safetensors& contents);

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

/// A tensor's bytes as a file holds them.
std::string_view tensor_bytes(const autodiff::Tensor& tensor);

/// Metadata is text, so a list goes into it as a JSON array. T is std::string or double.
template <class T>
std::string encode_list(const std::vector<T>& list);
template <class T>
std::vector<T> decode_list(const std::string& text);

}  // namespace tanml::meta::detail
