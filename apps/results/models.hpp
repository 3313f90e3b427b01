// A model's columns and settings, and what it has learned, as text.
#pragma once

#include <string>

#include "tanml/meta/images.hpp"

namespace tanml::apps {

using SettingEntries = decltype(meta::Settings().entries());

/// The model's settings, but with the algorithm that the recipe made use of.
SettingEntries settings_used(const meta::Model& model);

std::string describe_model(const meta::Model& model);
std::string describe_model(const meta::ImageModel& model);

}  // namespace tanml::apps
