// Explanations, as text and as JSON.
#pragma once

#include <string>

#include "common/json_output.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::apps {

Json explanation_json(const meta::Model& model, bool effects, const meta::Explanation& explanation);
std::string explanation_text(const meta::Model& model, bool effects, const meta::Explanation& explanation);

}  // namespace tanml::apps
