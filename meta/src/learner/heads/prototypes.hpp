#pragma once

#include "tanml/meta/head.hpp"

namespace tanml::meta::detail {

/// Task similarity by fit. A prototype stands for a kind of task, as a change ψ to the weights of the
/// predictor's output, and a task is like it as far as that change explains the support points.
class Prototypes {
 public:
  static constexpr std::size_t most = 256;

  /// A single prototype changes nothing, and has no parameters.
  static ParameterSpecs parameter_specs(std::size_t count, const HeadSizes& sizes, Random& random);
  /// Adds prototypes until there are `count`, which together are `new_share` times as likely as the old ones.
  /// Sets the masks so that training moves the shares and the new prototypes, or all if there are no new
  /// ones.
  static void grow(std::size_t count, double new_share, Random& random, Parameters& parameters,
                   Parameters& movable);
  /// Gives the first `count` prototypes no share of any task.
  static void mute(std::size_t count, Parameters& parameters);

  Prototypes(const ParameterVars& parameters, std::size_t count) : parameters_(&parameters), count_(count) {}

  /// As TaskPrior has them.
  Var shifts(const Activations& rows) const;
  TaskPrior::Mixture weigh(const Var& losses) const;

 private:
  const ParameterVars* parameters_;
  std::size_t count_;
};

/// (n, outputs) as (n, outputs, 1), which then holds for every prototype.
Var for_each_prototype(const Var& outputs);

/// The weighted mean of (n, outputs, prototypes), as (n, outputs).
Var blend(const Var& values, const Var& weights);

}  // namespace tanml::meta::detail
