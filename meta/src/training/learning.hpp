#pragma once

#include <optional>
#include <span>

#include "training/objective.hpp"
#include "training/optimiser.hpp"
#include "training/uncertainty.hpp"

namespace tanml::meta::detail {

/// A learner's parameters, tasks and optimiser on a device, with the plans that work on them.
class Learning {
 public:
  Learning(Learner learner, std::span<const Task> training, std::span<const Task> validation,
           const TrainOptions& options);
  Learning(const Learning&) = delete;
  Learning& operator=(const Learning&) = delete;

  /// With several ranks or shards, that of one shard's gradient.
  autodiff::Plan& plan() { return plans_.front(); }
  /// Of an iteration, on all ranks.
  double flop() const;
  /// Does so many iterations from the one numbered `first`. Returns the objective that the last started from.
  double iterate(std::size_t first, std::size_t count);

  /// These are at the current parameters. Each compiles its plan when first used.
  double objective(std::size_t iteration);
  Parameters gradient(std::size_t iteration);
  Parameters references();
  /// Where a NaN in this rank's objective or gradient comes from, if there is one.
  std::optional<std::string> find_nan(std::size_t iteration);
  /// Nothing if there are no validation tasks.
  std::optional<double> validation_loss();

  const ParameterShapes& learned() const { return learned_; }
  ParameterShapes optimiser_state() const;
  Parameters get(const ParameterShapes& names, const std::string& prefix = {}) const;
  void set(const Parameters& values);

 private:
  Learning(Learner& learner, std::span<const Task> training, std::span<const Task> validation,
           const TrainOptions& options, Start start);

  struct Differentiated {
    Var objective;
    ParameterVars gradients;
  };

  Problem problem(std::span<const TaskSet> batch = {}) const {
    return {learner_, training_, batch, stored_references_};
  }
  /// The sum over the ranks.
  double total(double own) const;
  /// Its place among the shards of all ranks.
  std::size_t number_of(const TaskSet& shard) const;
  void sum_shards();
  void load_batch(std::size_t iteration);
  void sum_over_ranks(const std::string& name);
  Var record(const ParameterVars& parameters, std::span<const TaskSet> batch) const;
  bool moves(const std::string& name) const;
  Differentiated differentiate(const ParameterVars& parameters, std::span<const TaskSet> batch,
                               bool only_moving) const;
  autodiff::Plan compile_step(const ParameterVars& parameters, const Differentiated& at);
  void compile_iteration();
  template <class Record>
  void run_once(std::optional<autodiff::Plan>& plan, Record assignments);

  Learner learner_;
  double iterations_;
  std::optional<Batches> batches_;
  Ranks ranks_;
  Parameters movable_;
  ParameterShapes learned_;
  ParameterShapes references_;
  ParameterShapes stored_references_;
  Uncertainty uncertainty_;
  Optimiser optimiser_;
  autodiff::Device device_;
  autodiff::Store store_;
  TaskSet training_;
  std::vector<TaskSet> shards_;  // Of the batch, in order.
  TaskSet validation_;

  std::vector<autodiff::Plan> plans_;   // The whole iteration, or else each shard's gradient.
  std::optional<autodiff::Plan> step_;  // From the gradient on, if the shards' have to be summed first.
  std::optional<autodiff::Plan> objective_plan_;
  std::optional<autodiff::Plan> gradient_plan_;
  std::optional<autodiff::Plan> references_plan_;
  std::optional<autodiff::Plan> validation_plan_;
};

}  // namespace tanml::meta::detail
