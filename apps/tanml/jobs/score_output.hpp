// Evaluations and back-tests, as text and as JSON.
#pragma once

#include <string>
#include <vector>

#include "common/command.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::apps {

/// The model beside the baselines, with no list of tasks or steps.
std::string overall_text(const meta::Evaluation& evaluation);

struct ScoreFlags {
  bool per_task = false;
  bool json = false;

  void add_to(Command& command);
  void print(const std::vector<meta::Evaluation>& evaluations) const;
};

}  // namespace tanml::apps
