// Derivatives against finite differences. Every element of every argument is perturbed in turn, so keep them
// few, and away from kinks. Beside an element beyond ±1,000 the step grows in proportion.
#pragma once

#include <cstddef>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "tanml/autodiff/derivatives.hpp"
#include "tanml/autodiff/device.hpp"

namespace tanml::autodiff {

/// The largest difference between two tensors of one shape, divided by the largest magnitude in `expected` or
/// by `least_scale` if that is more. Infinite if they disagree on which elements are finite.
double relative_error(const Tensor& actual, const Tensor& expected, double least_scale = 0);

// ---- One gradient, in detail ----

enum class Scheme {
  central,  ///< (f(x + h) − f(x − h)) / 2h
  forward,  ///< (f(x + h) − f(x)) / h
};

struct DifferenceOptions {
  /// By default it suits the scheme and the precision: 1e-5 for central differences in float64.
  std::optional<double> step{};
  Scheme scheme = Scheme::central;
  /// The largest relative error that counts as agreement.
  double tolerance = 1e-6;
};

/// From best to worst.
enum class Verdict {
  agrees,        ///< The relative error is within the tolerance.
  inconclusive,  ///< It is not, but the differences' own error explains that, or they are in float32.
  differs,       ///< The gradient is wrong, a kink lies within a step, or a number is not finite.
};

struct ArgumentCheck {
  std::string name;
  Tensor gradient{};
  Tensor differences{};
  /// The row-major position at which they are furthest apart.
  std::size_t worst = 0;
  /// How far apart they are there. Infinite if a number is not finite.
  double absolute_error = 0;
  /// That over the argument's largest entry or, if the differences cannot resolve so small a gradient to the
  /// tolerance, over the largest entry of any argument.
  double relative_error = 0;
  Verdict verdict = Verdict::agrees;
};

struct GradientEntry {
  std::size_t argument = 0;
  std::string name{};        ///< The argument's.
  std::size_t position = 0;  ///< Row-major.
  double gradient = 0;
  double difference = 0;
};

/// Of one whole gradient, without compiling.
struct GradientCost {
  std::size_t evaluations = 0;
  double wall_seconds = 0;
  double processor_seconds = 0;  ///< Of all the threads of the process.
};

struct GradientCheck {
  /// These are the worst of any argument.
  Verdict verdict = Verdict::agrees;
  double absolute_error = 0;
  double relative_error = 0;
  GradientEntry worst{};

  GradientCost autodiff_cost{};
  GradientCost differences_cost{};
  std::vector<ArgumentCheck> arguments{};
  /// With the step that was used.
  DifferenceOptions options{};
  Precision precision = Precision::float64;

  /// The number of elements in all the arguments.
  std::size_t entries() const;
};

/// A table of the errors, the worst entry, a table of the costs, and the verdict.
std::string to_string(const GradientCheck& check);
std::ostream& operator<<(std::ostream& stream, const GradientCheck& check);

/// Compares the gradient of `f`, which returns one number, with finite differences. `f` may capture tensors
/// and make them constants, but no Var: it is recorded on a tape of its own.
GradientCheck check_gradient(const MultiFunction& f, const std::vector<Tensor>& arguments,
                             const DifferenceOptions& options = {}, const Device& device = {},
                             Precision precision = Precision::float64);

/// Anything that holds arguments, and computes one number and its gradient from them.
struct Differentiable {
  /// One for each argument.
  std::vector<std::string> names;
  /// Where to check, in the precision that it computes in.
  std::vector<Tensor> arguments;
  std::function<void(std::size_t argument, const Tensor& value)> set;
  std::function<double()> value;
  std::function<std::vector<Tensor>()> gradient;
};

/// It leaves `f` set to its arguments, even if it throws.
GradientCheck check_gradient(const Differentiable& f, const DifferenceOptions& options = {});

// ---- Several orders, a number for each ----

struct CheckOptions {
  std::size_t order = 3;
  double step = 1e-5;
  Device device{};
};

/// Compares the derivatives of `f`, which may return any shape, with central differences in float64. Returns
/// the error of each order from the first: the worst over the arguments, each relative to its largest entry,
/// and infinite if a number is not finite. What the differences' own error explains, as where a derivative is
/// 0, counts as at most 1.2e-9 at the default step. `f` may capture no Var.
std::vector<double> check_derivatives(const MultiFunction& f, const std::vector<Tensor>& arguments,
                                      const CheckOptions& options = {});

}  // namespace tanml::autodiff
