#pragma once

#include "tanml/meta/settings.hpp"

namespace tanml::meta::detail {

/// The recipe's own value for each setting that applies, given the user's choice of recipe, algorithm,
/// kernel, hidden layers and parts. The settings that do not apply are unset.
Settings recipe_settings(const Settings& chosen);

/// Whether the part is there to be left out, for a table or for images.
bool recipe_has(const Settings& settings, Part part);

/// Whether the predictor ends with a linear layer from its inputs to its outputs.
bool has_shortcut(const Settings& settings);

}  // namespace tanml::meta::detail
