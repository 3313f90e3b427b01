// The text form of each type of setting, which the command line and model files share.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "io/text.hpp"
#include "tanml/meta/settings.hpp"
#include "tanml/meta/table.hpp"

namespace tanml::meta::detail {

// In the order of the enumerators.
constexpr auto names_of(bool /*type*/) { return std::array{"false", "true"}; }
constexpr auto names_of(Recipe /*type*/) { return std::array{"default", "paper"}; }
constexpr auto names_of(Part /*type*/) {
  return std::array{"log-inputs", "warp",          "gradient-similarity", "fit-similarity",
                    "final-step", "process",       "fresh-splits",        "shrinkage",
                    "clipping",   "schedule",      "rotations",           "distortions",
                    "history",    "history-kernel"};
}
constexpr auto names_of(AlgorithmKind /*type*/) {
#define TANML_ALGORITHM(kind, name) name,
  return std::array{TANML_ALGORITHMS(TANML_ALGORITHM)};
#undef TANML_ALGORITHM
}
constexpr auto names_of(KernelKind /*type*/) {
  return std::array{"gaussian", "cosine", "linear", "polynomial", "exponential", "sinh", "mix"};
}
constexpr auto names_of(Activation /*type*/) { return std::array{"relu", "tanh", "gelu"}; }
constexpr auto names_of(Regularizer /*type*/) { return std::array{"rkhs", "l1", "l2"}; }
constexpr auto names_of(ColumnKind /*type*/) { return std::array{"number", "date", "category"}; }
constexpr auto names_of(TimeOrigin /*type*/) { return std::array{"task", "calendar"}; }
constexpr auto names_of(autodiff::Precision /*type*/) { return std::array{"float32", "float64"}; }

template <class T>
concept Choice = std::is_enum_v<T> || std::same_as<T, bool>;

template <class T>
std::string to_text(const T& value) {
  if constexpr (Choice<T>) {
    return names_of(value).at(static_cast<std::size_t>(value));
  } else if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
    return fmt::to_string(value);
  } else {
    std::vector<std::string> texts(value.size());
    std::transform(value.begin(), value.end(), texts.begin(), to_text<typename T::value_type>);
    return value.empty() ? "none" : fmt::to_string(fmt::join(texts, ","));
  }
}

template <class T>
T from_text(std::string_view text) {
  if constexpr (Choice<T>) {
    const auto names = names_of(T{});
    const auto found = std::find(names.begin(), names.end(), text);
    if (found != names.end()) return static_cast<T>(found - names.begin());
    throw Error(fmt::format("{} is not one of {}", in_quotes(text), fmt::join(names, ", ")));
  } else if constexpr (std::same_as<T, std::string>) {
    return T(text);
  } else if constexpr (std::is_floating_point_v<T>) {
    if (const auto number = parse_number(text)) return *number;
    throw Error(fmt::format("{} is not a number", in_quotes(text)));
  } else if constexpr (std::is_integral_v<T>) {
    T count = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error == std::errc{} && stop == text.data() + text.size()) return count;
    throw Error(fmt::format("{} is not a whole number of 0 or more", in_quotes(text)));
  } else {
    T list;
    if (text == "none") return list;
    for (std::size_t start = 0; start <= text.size();) {
      const std::size_t comma = std::min(text.find(',', start), text.size());
      list.push_back(from_text<typename T::value_type>(text.substr(start, comma - start)));
      start = comma + 1;
    }
    return list;
  }
}

}  // namespace tanml::meta::detail
