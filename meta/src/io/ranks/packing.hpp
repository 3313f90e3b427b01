// Values as bytes, for another process of the same program.
#pragma once

#include <cstring>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace tanml::meta::detail {

/// A tuple of references to a struct's members. A struct has a function `fields`, or else a specialisation.
template <class T>
struct FieldsOf {
  static auto in(auto& value) { return T::fields(value); }
};

template <class First, class Second>
struct FieldsOf<std::pair<First, Second>> {
  static auto in(auto& pair) { return std::tie(pair.first, pair.second); }
};

template <class T>
concept PlainArray =
    std::ranges::contiguous_range<T> && std::is_trivially_copyable_v<std::ranges::range_value_t<T>>;

/// Takes plain data, strings, vectors, and structs of those.
template <class T>
void pack(const T& value, std::string& bytes) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
  } else if constexpr (PlainArray<T>) {
    pack(value.size(), bytes);
    if (!value.empty())
      bytes.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof(value[0]));
  } else if constexpr (std::ranges::range<T>) {
    pack(value.size(), bytes);
    for (const auto& element : value) pack(element, bytes);
  } else {
    std::apply([&](const auto&... field) { (pack(field, bytes), ...); }, FieldsOf<T>::in(value));
  }
}

/// Takes its bytes off the start of `bytes`.
template <class T>
void unpack(std::string_view& bytes, T& value) {
  const auto take = [&](void* place, std::size_t count) {
    if (count > 0) std::memcpy(place, bytes.data(), count);
    bytes.remove_prefix(count);
  };
  if constexpr (std::is_trivially_copyable_v<T>) {
    take(&value, sizeof(T));
  } else if constexpr (std::ranges::range<T>) {
    std::size_t size = 0;
    unpack(bytes, size);
    value.resize(size);
    if constexpr (PlainArray<T>) {
      take(value.data(), size * sizeof(value[0]));
    } else {
      for (auto& element : value) unpack(bytes, element);
    }
  } else {
    std::apply([&](auto&... field) { (unpack(bytes, field), ...); }, FieldsOf<T>::in(value));
  }
}

/// Adds a part to a whole: by its own `merge` if it has one, and else number by number.
template <class T>
void add_up(T& whole, const T& part) {
  if constexpr (std::is_arithmetic_v<T>) {
    whole += part;
  } else if constexpr (requires { whole.merge(part); }) {
    whole.merge(part);
  } else if constexpr (std::ranges::range<T>) {
    if (whole.size() < part.size()) whole.resize(part.size());
    for (std::size_t i = 0; i < part.size(); ++i) add_up(whole[i], part[i]);
  } else {
    const auto sums = FieldsOf<T>::in(whole);
    const auto terms = FieldsOf<T>::in(part);
    [&]<std::size_t... i>(std::index_sequence<i...>) { (add_up(std::get<i>(sums), std::get<i>(terms)), ...); }
    (std::make_index_sequence<std::tuple_size_v<decltype(sums)>>());
  }
}

}  // namespace tanml::meta::detail
