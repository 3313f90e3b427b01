// Meta-gradients by autodiff and by finite differences, on a few random tasks.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tanml/autodiff/check.hpp"

namespace tanml::apps::gradcheck {

struct AlgorithmCheck {
  std::string name;
  autodiff::GradientCheck check;
};

/// Each algorithm, with each option that changes its derivative, on a small network in float64.
std::vector<AlgorithmCheck> check_algorithms(double tolerance, const autodiff::Device& device);

/// The same on networks that double in width, while the algorithm has at most so many parameters.
std::vector<AlgorithmCheck> check_growth(std::size_t most_parameters, double tolerance,
                                         const autodiff::Device& device);

struct ExactCheck {
  autodiff::GradientCheck check;
  double autodiff_error = 0;
  double differences_error = 0;
};

/// For MAML with a linear predictor the meta-gradient is known, so each method has an error of its own.
ExactCheck check_against_closed_form(std::size_t parameters, const autodiff::Device& device);

struct SweepCurve {
  std::string scheme;
  std::string precision;
  /// At each step, as far as the precision can take them.
  std::vector<double> errors{};
};

struct StepSweep {
  std::vector<double> steps;  ///< From the longest.
  std::vector<SweepCurve> curves;
  double float32_autodiff_error = 0;
};

/// The error of each scheme in each precision, for MAML on a small network, against autodiff in float64.
StepSweep sweep_steps(const autodiff::Device& device);

}  // namespace tanml::apps::gradcheck
