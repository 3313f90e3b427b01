#include "training/uncertainty.hpp"

#include <cmath>

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

/// How far a number's prior follows its own size rather than its array's. That gives the prior long tails, so
/// that a few weights can be large where most are not.
constexpr double own_share = 0.9;
constexpr double least_variance = 1e-6;
/// At full weight from the start, the divergence would shrink what has not yet had time to be of use.
constexpr double first_weight = 0.03;
constexpr double warm_up = 0.3;

std::string deviation_of(const std::string& name) { return std::string(deviation_group) + "." + name; }

}  // namespace

Uncertainty::Uncertainty(const std::set<std::string>& groups, const ParameterShapes& parameters,
                         std::uint64_t seed)
    : seed_(seed) {
  for (const auto& [name, shape] : parameters) {
    if (groups.contains(name) || groups.contains(std::string(group_of(name)))) uncertain_[name] = shape;
  }
}

Parameters Uncertainty::initial_deviations() const {
  Parameters deviations;
  for (const auto& [name, shape] : uncertain_) deviations[deviation_of(name)] = Tensor::full(shape, -5);
  return deviations;
}

ParameterVars Uncertainty::draw(ParameterVars parameters, const Var& iteration) const {
  // Two iterations in a row take opposite draws, whose effects on the means cancel to first order.
  const Var pair = floor(iteration / 2);
  const Var sign = 1 - 2 * (iteration - 2 * pair);
  double stream = 0;
  for (const auto& [name, shape] : uncertain_) {
    // Uniform, with the variance of a standard normal: a sum over many weights cannot tell them apart.
    const Var noise = (random_uniform(shape, seed_, pair, stream++) - 0.5) * (std::sqrt(12) * sign);
    parameters[name] = parameters[name] + exp(parameters.at(deviation_of(name))) * noise;
  }
  return parameters;
}

Var Uncertainty::divergence(const ParameterVars& parameters, const Var& progress) const {
  if (uncertain_.empty()) return 0;
  Var total = 0;
  for (const auto& [name, shape] : uncertain_) {
    const Var& log_deviation = parameters.at(deviation_of(name));
    const Var second_moment = square(parameters.at(name)) + exp(2 * log_deviation);
    const Var prior_variance =
        own_share * second_moment + (1 - own_share) * mean(second_moment) + least_variance;
    total = total + sum(0.5 * log(prior_variance) - log_deviation);
  }
  return exp(std::log(first_weight) * maximum(1 - progress / warm_up, 0)) * total;
}

}  // namespace tanml::meta::detail
