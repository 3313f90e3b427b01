// A task's profile is what the model predicts at some fixed inputs once it has adapted to the task. Unlike
// descriptors, profiles exist for every algorithm, and the distance between two is in the target's units.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "data/task_data.hpp"
#include "models/tables/size_law.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::meta::detail {

struct ModelData;

/// What a model keeps of its training and validation tasks, to compare new ones with.
struct Profiles {
  Tensor probes{};    ///< (probes, inputs)
  Tensor of_tasks{};  ///< (tasks, probes × outputs): the training tasks, and then the validation tasks.
  /// (tasks): how many tasks each stands for, itself included.
  Tensor weights{};
  /// The outlier scores of a sample of those tasks, sorted, in the target's units.
  Tensor outlier_scores{};

  struct Shapes {
    SizeLaw law;
    /// As above, with each task's size taken out.
    Tensor scores;
  };
  /// For numbers, from format version 3 on.
  std::optional<Shapes> shapes{};

  /// Throws unless the shapes are these.
  void check(std::size_t inputs, std::size_t outputs, std::size_t tasks) const;
};

/// For a target that has just been trained on these tasks: the named ones, and then the validation tasks.
Profiles learn_profiles(const ModelData& model, std::size_t target, const TaskData& data,
                        const RunOptions& run);

/// Names and profiles all of the table's tasks as further training tasks of a target that has been updated.
/// Each stands for `weight` tasks.
void add_profiles(ModelData& model, std::size_t target, const TaskData& data, double weight,
                  const RunOptions& run);

using CurveOfProfile = std::function<Coordinates(std::span<const double>)>;

/// One for each of the tasks. Without `curve_of` they have no curves.
std::vector<TaskExplanation> explain_tasks(const ModelData& model, std::size_t target, const TaskData& data,
                                           std::span<const Split> tasks, std::size_t neighbours,
                                           const CurveOfProfile& curve_of, const RunOptions& run);

/// Up to `most` of the tasks whose queries the model predicts worst: a quarter of them, or all whose error
/// would make an outlier of a training task, if those are more.
std::vector<Split> worst_fitted(const ModelData& model, std::size_t target, const TaskData& data,
                                std::span<const Split> tasks, std::size_t most, const RunOptions& run);

}  // namespace tanml::meta::detail
