// Evaluations and back-tests, as text and as JSON.
#pragma once

#include <string>

#include "common/json_output.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::apps {

/// The model beside the baselines, with no list of tasks or steps.
std::string overall_text(const meta::Evaluation& evaluation);
std::string evaluation_text(bool per_task, const meta::Evaluation& evaluation);
Json evaluation_json(bool per_task, const meta::Evaluation& evaluation);

}  // namespace tanml::apps
