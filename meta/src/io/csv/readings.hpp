#pragma once

#include <array>
#include <optional>

namespace tanml::meta::detail {

/// What a cell means under each of two conventions: a decimal point or comma, say. Its neighbours decide.
struct Readings {
  std::array<std::optional<double>, 2> under{};

  static Readings always(std::optional<double> value) { return {{value, value}}; }

  bool any() const { return under[0] || under[1]; }
};

}  // namespace tanml::meta::detail
