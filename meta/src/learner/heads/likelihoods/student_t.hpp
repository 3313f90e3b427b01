// Student's t distribution on the tape, for 1 degree of freedom or more.
#pragma once

#include "tanml/autodiff/tape.hpp"

namespace tanml::meta::detail {

/// −log of the density, in so many dimensions and with unit scale, at a squared distance from the centre.
autodiff::Var student_loss(const autodiff::Var& squared_distance, const autodiff::Var& dimensions,
                           const autodiff::Var& freedom);

/// The 95th percentile: within 0.4 % for 2 degrees of freedom or more, and 3 % for 1.
autodiff::Var student_95th_percentile(const autodiff::Var& freedom);

}  // namespace tanml::meta::detail
