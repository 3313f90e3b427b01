#pragma once

#include <vector>

#include "common/command.hpp"
#include "results/scores.hpp"

namespace tanml::apps {

struct ScoreFlags {
  bool per_task = false;
  bool json = false;

  void add_to(Command& command);
  void print(const std::vector<meta::Evaluation>& evaluations) const;
};

}  // namespace tanml::apps
