#pragma once

#include <optional>
#include <vector>

#include "learner/episodes/parameters.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::meta::detail {

/// The engine's Adam or Sgd, with clipping and a rate for each group. Its state lives in the store, so a step
/// needs nothing from the host.
class Optimiser {
 public:
  /// Throws for an impossible option, or a group that no parameter belongs to.
  Optimiser(const TrainOptions& options, const ParameterShapes& parameters);

  /// The arrays of its state, which start as zeros.
  const ParameterShapes& state() const { return state_; }

  /// Whether the parameter's rate is above 0.
  bool moves(const std::string& name) const;

  /// The new values of the state, and of the parameters that have gradients. `progress` goes from 0 to 1
  /// over the run.
  std::vector<autodiff::Assignment> step(const ParameterVars& parameters, const ParameterVars& gradients,
                                         const Var& progress) const;

 private:
  /// Nothing if it is Sgd's own.
  std::optional<double> rate(const std::string& name) const;

  using Assignments = std::vector<autodiff::Assignment>;
  Assignments adam_step(const ParameterVars& before, const ParameterVars& gradients,
                        const Var& schedule) const;
  Assignments sgd_step(const ParameterVars& before, const ParameterVars& gradients,
                       const Var& schedule) const;

  AdamOptions options_;
  std::optional<autodiff::Sgd> sgd_;
  ParameterShapes state_;
};

}  // namespace tanml::meta::detail
