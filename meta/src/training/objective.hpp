// What the trainer's plans compute.
#pragma once

#include "learner/episodes/parameters.hpp"
#include "training/tasks/task_set.hpp"

namespace tanml::meta::detail {

/// A learner and the tasks that it is trained on.
struct Problem {
  const Learner& learner;
  const TaskSet& training;
  /// If there are any, these have the tasks that are scored, and the training tasks are only landmarks.
  std::span<const TaskSet> batch;
  /// Arrays of the store that take the place of the training tasks' descriptors, if there are any.
  const ParameterShapes& stored_references;
};

/// The training tasks' descriptors: for each of the algorithm's vectors, a matrix with a row for each task.
std::vector<Var> record_references(const Problem& problem, const ParameterVars& parameters);

struct Objective {
  /// The tasks' objectives and their shares of μΩ, on the splits of an iteration.
  Var loss;
  /// The rest of μΩ.
  Var penalty;
};

Objective record_objective(const Problem& problem, const ParameterVars& parameters, const Var& iteration);

/// The mean of L(queryᵢ, θᵢ) over tasks that are not trained on.
Var record_mean_loss(const Problem& problem, const TaskSet& tasks, const ParameterVars& parameters);

}  // namespace tanml::meta::detail
