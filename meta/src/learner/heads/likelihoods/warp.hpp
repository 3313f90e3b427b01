#pragma once

#include "tanml/meta/algorithm.hpp"

namespace tanml::meta::detail {

/// A learned increasing map of each output, g(y) = (asinh(ρ cosh γ · y + sinh γ) − γ) / ρ, which has
/// g(0) = 0 and g′(0) = 1. It is the identity for a small ρ, shortens both tails for γ = 0, and nears the
/// logarithm log(1 + ρy) / ρ as γ grows.
class Warp {
 public:
  static ParameterSpecs parameter_specs(std::size_t outputs);
  /// Exactly the identity.
  Warp() = default;
  explicit Warp(const ParameterVars& parameters);

  /// These take and give (n, outputs).
  Var apply(const Var& y) const;
  Var log_slope(const Var& y) const;
  /// The mean of g⁻¹(z) for a normal z. With a variance of 0, that is the inverse.
  Var restore(const Var& mean, const Var& variance = 0) const;

 private:
  Var argument(const Var& y) const;

  bool active_ = false;
  Var rho_;
  Var gamma_;
};

}  // namespace tanml::meta::detail
