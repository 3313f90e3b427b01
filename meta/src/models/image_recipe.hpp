#pragma once

#include "tanml/meta/settings.hpp"

namespace tanml::meta::detail {

/// recipe_settings, for images. The paper has no convolutional predictor, so here its recipe differs only in
/// the form of TANML.
Settings image_recipe(const Settings& chosen);

}  // namespace tanml::meta::detail
