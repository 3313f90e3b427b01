// Heads of your own, and parts of your own for the Bayesian head. Write each for one task.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "tanml/meta/algorithm.hpp"

namespace tanml::meta {

/// The widths of the predictor's inputs, features and outputs. It may have no features.
struct HeadSizes {
  std::size_t inputs = 0;
  std::size_t features = 0;
  std::size_t outputs = 0;
};

/// What the predictor makes of some rows.
struct Activations {
  Var x;                                ///< (n, inputs)
  std::optional<Var> features;          ///< (n, features), at θ0.
  Var initial;                          ///< (n, outputs): f(x, θ0)
  Var adapted;                          ///< (n, outputs): f(x, θ)
  std::optional<Var> adapted_features;  ///< (n, features), at θ.
};

/// What a head sees of a task.
struct HeadInput {
  /// With the targets as they were given.
  PointVars support;
  /// (query rows, inputs)
  Var x;
  /// Applies the task's predictor to any rows of inputs.
  std::function<Activations(const Var& x)> activations;
};

struct Forecast {
  /// (query rows, outputs): logits for classes. A row's must not depend on the other query rows.
  Var mean;
  /// The bounds of a 90 % interval, in the same shape, if the head has intervals.
  std::optional<Var> lower{};
  std::optional<Var> upper{};
  /// The task's loss, one number, given the query's targets. It outlives the head's input, so capture by
  /// value.
  std::function<Var(const PointVars& query)> loss;
  /// −log p(support), which training adds to the loss and validation does not.
  Var support_loss = 0;
};

/// Turns the adapted predictor's outputs and the support points into a forecast for the query.
class Head {
 public:
  virtual ~Head() = default;

  /// What it learns. No other part of the learner may have the same names.
  virtual ParameterSpecs parameter_specs(const HeadSizes& /*sizes*/, Random& /*random*/) const { return {}; }
  /// The targets that the algorithm adapts the predictor to.
  virtual Var adaptation_targets(const ParameterVars& /*parameters*/, const Var& y) const { return y; }
  virtual bool has_intervals() const { return false; }

  virtual Forecast forecast(const ParameterVars& parameters, const HeadInput& input) const = 0;
};

/// A summand of the covariance of a task's residuals: a few random effects, a kernel, or both.
class CovarianceTerm {
 public:
  virtual ~CovarianceTerm() = default;

  virtual ParameterSpecs parameter_specs(const HeadSizes& sizes, Random& random) const = 0;

  /// (n, k): functions B that each have a standard normal weight in each task. They add BBᵀ.
  virtual std::optional<Var> basis(const ParameterVars& /*parameters*/, const Activations& /*rows*/) const {
    return std::nullopt;
  }
  /// (rows of a, rows of b). The head multiplies it by a learned amplitude at each of the two rows.
  virtual Var kernel(const ParameterVars& /*parameters*/, const Activations& /*a*/,
                     const Activations& /*b*/) const {
    return 0;
  }
  /// The kernel between each row and itself: one number, or (n, 1). Override it to save computing all pairs.
  virtual Var variance(const ParameterVars& parameters, const Activations& rows) const;
};

/// What the Bayesian head believes of a task before it sees the targets: a mixture of prototypes, about each
/// of which the task varies as a Gaussian process.
class TaskPrior {
 public:
  struct Mixture {
    Var weights;       ///< (prototypes), which add up to 1.
    Var support_loss;  ///< −log p(support)
  };

  /// With L the Cholesky factor of the support's covariance, a query row's correction is `cross`ᵀ `whitened`.
  struct Conditioned {
    Var whitened;         ///< L⁻¹ times the residuals: (support, columns).
    Var cross;            ///< L⁻¹ k(support, query)
    Var variance;         ///< (query, 1): what is left of each row's, noise included.
    Var log_determinant;  ///< Of L.
  };

  virtual ~TaskPrior() = default;

  /// What each prototype adds to the outputs: (n, outputs, prototypes).
  virtual Var shifts(const Activations& rows) const = 0;
  /// The posterior, from −log p(support | prototype) for each of them.
  virtual Mixture weigh(const Var& losses) const = 0;
  /// Whether the covariance has any term. If not, only a likelihood with intervals may call `condition`.
  virtual bool has_process() const = 0;
  /// `residuals` is (support, columns). Those of padding are ignored.
  virtual Conditioned condition(const Var& residuals) const = 0;
};

struct LikelihoodInput {
  Activations support;
  Var y;     ///< (n, outputs): the support's targets, as they were given.
  Var mask;  ///< (n): 0 for the support's padding, and else 1.
  Activations query;
};

/// How the Bayesian head's targets are distributed. Its functions are those of a Head.
class Likelihood {
 public:
  virtual ~Likelihood() = default;

  virtual ParameterSpecs parameter_specs(const HeadSizes& /*sizes*/, bool /*has_process*/) const {
    return {};
  }
  virtual Var adaptation_targets(const ParameterVars& /*parameters*/, const Var& y) const { return y; }
  virtual bool has_intervals() const { return false; }

  virtual Forecast forecast(const ParameterVars& parameters, const LikelihoodInput& input,
                            const TaskPrior& prior) const = 0;
};

}  // namespace tanml::meta
