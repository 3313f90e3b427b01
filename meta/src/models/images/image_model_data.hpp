#pragma once

#include <algorithm>
#include <optional>

#include "models/images/temperature.hpp"
#include "models/spec.hpp"
#include "tanml/meta/images.hpp"

namespace tanml::meta::detail {

/// What an ImageModel holds.
struct ImageModelData {
  Settings settings;  ///< For users to read.
  ModelSpec spec{};
  std::size_t channels = 0;
  std::vector<std::string> classes;
  Parameters parameters{};
  /// Without validation classes there is none.
  std::optional<Temperature> temperature{};
};

/// Those that have a query image beside so many shots.
inline std::size_t count_usable_classes(std::span<const ImageClass> classes, std::size_t shots) {
  return std::ranges::count_if(classes, [&](const ImageClass& own) {
    return !own.images.shape().empty() && own.images.shape().front() > shots;
  });
}

}  // namespace tanml::meta::detail
