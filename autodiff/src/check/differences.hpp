#pragma once

#include <cstddef>
#include <string_view>

#include "tanml/autodiff/check.hpp"

namespace tanml::autodiff::detail {

/// The gap between 1 and the next number.
double machine_epsilon(Precision precision);

/// Throws, naming the caller, unless the step is positive and finite.
void check_step(std::string_view caller, double step);

/// Finite differences of a function, which each call leaves set to its arguments.
class Differences {
 public:
  /// `f` must outlive it. It is evaluated once here.
  Differences(const Differentiable& f, double step, Scheme scheme);

  /// At the arguments themselves.
  double value() const { return value_; }

  /// The slope along each element of an argument.
  Tensor slopes(std::size_t argument) const;

  /// Whether the differences' own error, from rounding and truncation, explains one entry's gap.
  /// The function is taken to round no finer than a number of this magnitude does.
  bool explain(std::size_t argument, const ArgumentCheck& check, std::size_t position,
               double magnitude) const;

 private:
  const Differentiable* f_;
  double step_;
  Scheme scheme_;
  double value_;
};

/// Of the gradient and the differences.
double largest_entry(const ArgumentCheck& check);

/// Finds the worst entry, and the errors relative to the argument's own largest entry.
void measure_errors(ArgumentCheck& check);

}  // namespace tanml::autodiff::detail
