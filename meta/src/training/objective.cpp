#include "training/objective.hpp"

#include "learner/episodes/recorded_episode.hpp"
#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

enum class TaskRole {
  training,
  batch,
  landmark_in_batch,  ///< A training task, as it would be if a batch drew it.
  validation,
};

Placement placement_of(const TaskSet::Group& group, TaskRole role) {
  if (role == TaskRole::training) return group.placement;
  if (role == TaskRole::landmark_in_batch) return {.place = group.placement.place};
  return role == TaskRole::batch ? Placement{.place = group.place} : Placement{};
}

Var sum_over(const TaskSet::Group& group, const Var& value) {
  return value.tasks().shared() ? static_cast<double>(group.support.x.tasks().size()) * value
                                : sum_tasks(value);
}

/// An episode for each group of a set of tasks.
class Episodes {
 public:
  Episodes(const Learner& learner, const TaskSet& tasks, std::vector<TaskSet::Group> groups,
           const ParameterVars& parameters, TaskRole role)
      : algorithm_(*learner.algorithm), tasks_(tasks), groups_(std::move(groups)), role_(role) {
    for (const TaskSet::Group& group : groups_)
      episodes_.emplace_back(learner, parameters, group.support, placement_of(group, role));
  }

  std::vector<Var> stacked_descriptors() const {
    std::vector<Var> stacked(episodes_.empty() ? 0 : episodes_.front().descriptors().size());
    for (std::size_t index = 0; index < stacked.size(); ++index) {
      std::vector<Var> parts;
      for (const RecordedEpisode& episode : episodes_) parts.push_back(episode.descriptors()[index]);
      stacked[index] = tasks_.stack(parts);
    }
    return stacked;
  }

  /// The query losses of all tasks, with whatever else training adds for each.
  Var total_loss(const std::vector<Var>& references) {
    Var total = 0;
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      RecordedEpisode& episode = episodes_[group];
      const Adapted adapted = episode.adapt(references);
      const PointVars& points = groups_[group].query;
      const Query query{points, [&](const Layers& theta) { return query_loss(episode, theta, points); }};
      const Var loss = role_ == TaskRole::validation
                           ? query.loss(adapted.theta)
                           : algorithm_.objective(episode, adapted.theta, query) + adapted.penalty;
      check_shape("the algorithm's objective", loss, {});
      total = total + sum_over(groups_[group], groups_[group].weight * loss);
    }
    return total;
  }

  Var total_penalty(const std::vector<Var>& references) {
    Var total = 0;
    for (std::size_t group = 0; group < groups_.size(); ++group)
      total = total + sum_over(groups_[group], episodes_[group].adapt(references).penalty);
    return total;
  }

 private:
  Var query_loss(const RecordedEpisode& episode, const Layers& theta, const PointVars& points) const {
    const Forecast forecast = episode.forecast(theta, points.x);
    const Var loss = forecast.loss(points);
    if (!loss.shape().empty()) throw Error("the head's loss must be one number for the task");
    return role_ == TaskRole::validation ? loss : loss + forecast.support_loss;
  }

  const Algorithm& algorithm_;
  const TaskSet& tasks_;
  std::vector<TaskSet::Group> groups_;
  TaskRole role_;
  std::vector<RecordedEpisode> episodes_;
};

autodiff::Tape tape_of(const ParameterVars& parameters) { return parameters.begin()->second.tape(); }

Episodes as_given(const Problem& problem, const ParameterVars& parameters,
                  TaskRole role = TaskRole::training) {
  return {problem.learner, problem.training, problem.training.read(tape_of(parameters)), parameters, role};
}

std::vector<Var> references_of(const Problem& problem, const Episodes& training, const autodiff::Tape& tape) {
  if (problem.stored_references.empty()) return training.stacked_descriptors();
  return numbered_parameters(read_parameters(tape, problem.stored_references), reference_group);
}

}  // namespace

std::vector<Var> record_references(const Problem& problem, const ParameterVars& parameters) {
  return references_of(problem, as_given(problem, parameters), tape_of(parameters));
}

Objective record_objective(const Problem& problem, const ParameterVars& parameters, const Var& iteration) {
  const Learner& learner = problem.learner;
  const Var penalty = learner.algorithm->penalty(parameters);
  check_shape("Algorithm::penalty", penalty, {});
  if (problem.batch.empty()) {
    Episodes all(learner, problem.training, problem.training.draw(iteration), parameters, TaskRole::training);
    return {.loss = all.total_loss(all.stacked_descriptors()), .penalty = penalty};
  }
  Episodes landmarks = as_given(problem, parameters);
  const std::vector<Var> references = references_of(problem, landmarks, iteration.tape());
  Var loss = 0;
  for (const TaskSet& shard : problem.batch)
    loss =
        loss +
        Episodes(learner, shard, shard.draw(iteration), parameters, TaskRole::batch).total_loss(references);
  // The batch's tasks bring their own penalties. So the landmarks add only what a training task has beyond
  // those, as TANML's norm, which needs its own row.
  const Var in_batch = as_given(problem, parameters, TaskRole::landmark_in_batch).total_penalty(references);
  return {.loss = loss, .penalty = penalty + (landmarks.total_penalty(references) - in_batch)};
}

Var record_mean_loss(const Problem& problem, const TaskSet& tasks, const ParameterVars& parameters) {
  Episodes episodes(problem.learner, tasks, tasks.read(tape_of(parameters)), parameters,
                    TaskRole::validation);
  return episodes.total_loss(record_references(problem, parameters)) / static_cast<double>(tasks.size());
}

}  // namespace tanml::meta::detail
