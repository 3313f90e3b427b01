#include "results/explanations.hpp"

#include <fmt/format.h>

#include "report/pages/score_tables.hpp"

namespace tanml::apps {
namespace {

Json effect_json(const meta::Effect& effect, const std::vector<std::string>& classes) {
  Json entry = {{"feature", effect.feature},
                {"label", effect.label},
                {"importance", effect.importance},
                {"without_rows", effect.without_rows}};
  entry["values"] = effect.x.empty() || effect.dated ? Json(effect.values) : Json(effect.x);
  if (classes.empty()) entry["predictions"] = effect.means.front();
  for (std::size_t i = 0; i < classes.size(); ++i) entry["probabilities"][classes[i]] = effect.means[i];
  return entry;
}

}  // namespace

Json explanation_json(const meta::Model& model, bool effects, const meta::Explanation& explanation) {
  Json tasks = Json::array();
  for (const meta::TaskExplanation& task : explanation.tasks) {
    Json nearest = Json::array();
    for (const meta::Neighbour& neighbour : task.nearest) {
      nearest.push_back({{"task", neighbour.name}, {"distance", neighbour.distance}});
    }
    tasks.push_back({{"task", task.name},
                     {"rows", task.rows},
                     {"outlier_score", task.outlier_score},
                     {"percentile", task.percentile},
                     {"nearest", nearest}});
  }
  Json whole = {{"target", explanation.target}, {"tasks", tasks}};
  if (effects) whole["effects"] = Json::array();
  for (const meta::Effect& effect : explanation.effects)
    whole["effects"].push_back(effect_json(effect, model.categories(explanation.target)));
  return whole;
}

std::string explanation_text(const meta::Model& model, bool effects, const meta::Explanation& explanation) {
  std::string text = fmt::format(
      "{}\ndistance: the typical gap between two tasks' predictions of {:?}.\n"
      "outlier score: 1 for the median training task. percentile: the share of training tasks that score "
      "lower.\n",
      text_table(report::outlier_rows(explanation), 2), explanation.target);
  if (!effects) return text;
  return text + fmt::format(
                    "\n{}\nimportance: the typical change that the feature makes to a prediction. It "
                    "describes the model, and shows no cause.\n"
                    "known rows: those that the model had. Time, and what is constant in a task, are tried "
                    "with none.\n",
                    text_table(report::effect_rows(explanation, model.categories(explanation.target)), 2));
}

}  // namespace tanml::apps
