#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "learner/episodes/parameters.hpp"

namespace tanml::meta::detail {

/// Variational Bayes for some groups of parameters. Each number has a normal posterior, whose deviation is
/// learned as the parameter "deviation.NAME", and a prior about 0, whose width follows its array's. What the
/// tasks give no evidence for shrinks to 0.
class Uncertainty {
 public:
  /// A group that no parameter belongs to is ignored.
  Uncertainty(const std::set<std::string>& groups, const ParameterShapes& parameters, std::uint64_t seed);

  /// The starting logarithms of the deviations.
  Parameters initial_deviations() const;

  /// The parameters with a draw from the posterior in place of each uncertain one.
  ParameterVars draw(ParameterVars parameters, const Var& iteration) const;

  /// The Kullback–Leibler divergence of the posterior from the prior, less a constant. `progress` goes from 0
  /// to 1 over the run, early in which it counts for less.
  Var divergence(const ParameterVars& parameters, const Var& progress) const;

 private:
  ParameterShapes uncertain_;
  std::uint64_t seed_;
};

}  // namespace tanml::meta::detail
