// A model's columns and settings, and what it has learned, as text.
#pragma once

#include <string>

#include "tanml/meta/images.hpp"

namespace tanml::apps {

std::string describe_model(const meta::Model& model);
std::string describe_model(const meta::ImageModel& model);

}  // namespace tanml::apps
