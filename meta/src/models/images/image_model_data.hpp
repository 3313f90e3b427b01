#pragma once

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
};

}  // namespace tanml::meta::detail
