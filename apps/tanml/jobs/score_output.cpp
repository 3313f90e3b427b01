#include "score_output.hpp"

namespace tanml::apps {

void ScoreFlags::add_to(Command& command) {
  command.flag("--per-task", per_task, "Give each task's scores too");
  command.flag("--json", json, "Print JSON");
}

void ScoreFlags::print(const std::vector<meta::Evaluation>& evaluations) const {
  print_by_target(evaluations, json, std::bind_front(evaluation_json, per_task),
                  std::bind_front(evaluation_text, per_task));
}

}  // namespace tanml::apps
