#pragma once

#include <span>
#include <string>

#include "tanml/meta/head.hpp"

namespace tanml::meta::detail {

/// A Gaussian process on a task's residuals. Its covariance is the sum of its terms and of noise. The sizes
/// of the noise and of the terms' kernels vary with the inputs.
class Process {
 public:
  using Terms = std::span<const CovarianceTermPtr>;

  static ParameterSpecs parameter_specs(Terms terms, const HeadSizes& sizes, Random& random);

  Process(Terms terms, const ParameterVars& parameters) : terms_(terms), parameters_(&parameters) {}

  bool has_terms() const { return !terms_.empty(); }
  TaskPrior::Conditioned condition(const LikelihoodInput& input, const Var& residuals) const;

 private:
  struct Embedded;

  Var change(const std::string& name, const Activations& rows) const;
  Var noise(const Activations& rows) const;
  Embedded embed(const Activations& rows, const Var& mask) const;
  Var between(const Embedded& a, const Embedded& b) const;

  Terms terms_;
  const ParameterVars* parameters_;
};

}  // namespace tanml::meta::detail
