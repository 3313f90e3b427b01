#include "learner/heads/input_maps.hpp"

#include <cmath>

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {

ParameterSpec map_weights(const autodiff::Shape& shape, double size, Random& random) {
  return {.start = random.normal_tensor(shape, size), .rate = 0.01, .shrinks = true};
}

void add_linear_map(const std::string& name, std::size_t columns, double size, const HeadSizes& sizes,
                    Random& random, ParameterSpecs& specs) {
  const auto weights = [&](std::size_t rows) {
    return map_weights({rows, columns}, size / std::sqrt(static_cast<double>(rows)), random);
  };
  specs["effects." + name + ".inputs"] = weights(sizes.inputs);
  if (sizes.features > 0) specs["effects." + name + ".features"] = weights(sizes.features);
}

Var linear_map(const std::string& name, const ParameterVars& parameters, const Activations& rows) {
  const Var direct = matmul(rows.x, parameters.at("effects." + name + ".inputs"));
  return rows.features ? direct + matmul(*rows.features, parameters.at("effects." + name + ".features"))
                       : direct;
}

void add_input_scales(const std::string& name, double log_size, const HeadSizes& sizes, Random& random,
                      ParameterSpecs& specs) {
  specs["head." + name] = scalar_spec(log_size - 0.5 * std::log(static_cast<double>(sizes.inputs)));
  specs["relevance." + name] = {.start = random.normal_tensor({sizes.inputs}, 0.1), .shrinks = true};
}

Var scaled_inputs(const std::string& name, const ParameterVars& parameters, const Activations& rows) {
  return rows.x * exp(parameters.at("head." + name) + parameters.at("relevance." + name));
}

Var squared_gaps(const Var& a, const Var& b) {
  return a.shape()[1] == 1 ? square(a - transpose(b)) : squared_distances(a, b);
}

}  // namespace tanml::meta::detail
