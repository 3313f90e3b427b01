#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "evaluation/scores.hpp"
#include "io/text.hpp"

namespace tanml::meta {
namespace {

void warn_of_seen_tasks(const std::vector<TaskScores>& tasks, const RunOptions& run) {
  const auto first = std::ranges::find_if(tasks, &TaskScores::seen_in_training);
  if (first == tasks.end()) return;
  run.note(fmt::format(
      "Warning: the model has seen {} of {} in training, such as {}, so the errors may be too low.",
      std::ranges::count_if(tasks, &TaskScores::seen_in_training), detail::counted(tasks.size(), "task"),
      detail::in_quotes(first->name)));
}

Evaluation evaluate_target(const detail::ModelData& model, std::size_t target, const Table& table,
                           std::uint64_t seed, const RunOptions& run) {
  const detail::TaskData numbers = model.encoding.apply(table.data(), target);
  Random random(seed);
  std::vector<detail::Split> splits;
  for (const detail::Split& task : detail::tasks_to_halve(numbers, run.note)) {
    splits.push_back(detail::halve_as_in_use(numbers, task, random));
  }
  const std::vector<Prediction> predictions =
      detail::predict_splits(model, target, numbers, splits, run.device);
  return detail::score_splits(numbers, splits, predictions, model.targets[target]);
}

}  // namespace

std::vector<Evaluation> Model::evaluate(const Table& table, std::uint64_t seed, const RunOptions& run) const {
  data_->encoding.note_novelties(table.data(), run.note);
  std::vector<Evaluation> evaluations;
  for (std::size_t target = 0; target < data_->targets.size(); ++target) {
    evaluations.push_back(evaluate_target(*data_, target, table, seed, run));
    warn_of_seen_tasks(evaluations.back().tasks, run);
  }
  return evaluations;
}

}  // namespace tanml::meta
