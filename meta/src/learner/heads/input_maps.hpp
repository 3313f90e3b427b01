// Learned functions of the inputs, which the covariance's terms share.
#pragma once

#include <string>

#include "tanml/meta/head.hpp"

namespace tanml::meta::detail {

/// Random weights of about this size, for a map's outputs.
ParameterSpec map_weights(const autodiff::Shape& shape, double size, Random& random);

/// A linear map of a row's inputs and features to so many columns: "effects.NAME.inputs" and ".features".
void add_linear_map(const std::string& name, std::size_t columns, double size, const HeadSizes& sizes,
                    Random& random, ParameterSpecs& specs);
Var linear_map(const std::string& name, const ParameterVars& parameters, const Activations& rows);

/// A factor on each input: the exponential of "head.NAME", which they share, plus its own "relevance.NAME".
void add_input_scales(const std::string& name, double log_size, const HeadSizes& sizes, Random& random,
                      ParameterSpecs& specs);
Var scaled_inputs(const std::string& name, const ParameterVars& parameters, const Activations& rows);

/// Between each row of a and each of b.
Var squared_gaps(const Var& a, const Var& b);

}  // namespace tanml::meta::detail
