#pragma once

#include <string_view>
#include <vector>

#include "tanml/autodiff/check.hpp"

namespace tanml::autodiff::detail {

/// Throws, naming the caller, unless there are arguments and each has elements, none of them NaN.
void check_point(std::string_view caller, const Differentiable& f);

/// Plans for a function that returns one number, and for its gradient. Errors name the caller.
Differentiable compile_differentiable(std::string_view caller, const MultiFunction& f,
                                      const std::vector<Tensor>& arguments, const Device& device,
                                      Precision precision);

}  // namespace tanml::autodiff::detail
