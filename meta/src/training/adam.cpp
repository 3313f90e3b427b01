// The moments are kept as decayed sums, and divided by the decayed count of their terms. That is Adam's bias
// correction, with fewer operations on each parameter and no power to compute.
#include "training/adam.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numbers>
#include <set>
#include <utility>

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

constexpr const char* first_count = "adam/first";
constexpr const char* second_count = "adam/second";

std::string first_sum(const std::string& parameter) { return "adam/first/" + parameter; }
std::string second_sum(const std::string& parameter) { return "adam/second/" + parameter; }

void check_options(const AdamOptions& options, const ParameterShapes& parameters) {
  check_not_negative("learning_rate", options.learning_rate);
  for (const auto& [name, decay] : {std::pair("beta1", options.beta1), {"beta2", options.beta2}})
    check_option(name, decay, decay >= 0 && decay < 1, "in [0, 1)");
  for (const auto& [name, value] :
       {std::pair("epsilon", options.epsilon), {"clip_norm", options.clip_norm.value_or(1)}})
    check_option(name, value, std::isfinite(value) && value > 0, "finite and above 0");
  std::set<std::string_view> groups;
  for (const auto& [name, shape] : parameters) groups.insert(group_of(name));
  for (const auto& [group, rate] : options.group_rates) {
    if (!groups.contains(group) && !parameters.contains(group)) {
      throw Error(fmt::format("there is a learning rate for \"{}\", but the groups of parameters are: {}",
                              group, fmt::join(groups, ", ")));
    }
    check_not_negative(fmt::format("the learning rate of \"{}\"", group), rate);
  }
}

ParameterVars clipped(ParameterVars gradients, double most) {
  Var squares = 0;
  for (const auto& [name, g] : gradients) squares = squares + sum(square(g));
  const Var scale = most / maximum(sqrt(squares), most);
  for (auto& [name, g] : gradients) g = g * scale;
  return gradients;
}

}  // namespace

Adam::Adam(AdamOptions options, const ParameterShapes& parameters)
    : options_(std::move(options)), state_{{first_count, {}}, {second_count, {}}} {
  check_options(options_, parameters);
  for (const auto& [name, shape] : parameters) {
    if (moves(name)) state_[first_sum(name)] = state_[second_sum(name)] = shape;
  }
}

double Adam::rate(const std::string& name) const {
  auto own = options_.group_rates.find(name);
  if (own == options_.group_rates.end()) own = options_.group_rates.find(std::string(group_of(name)));
  return own == options_.group_rates.end() ? options_.learning_rate : own->second;
}

std::vector<autodiff::Assignment> Adam::step(const ParameterVars& parameters, const ParameterVars& gradients,
                                             const Var& progress) const {
  const ParameterVars state = read_parameters(parameters.begin()->second.tape(), state_);
  std::vector<autodiff::Assignment> updates;
  const auto accumulate = [&](const std::string& name, double decay, const Var& term) {
    return updates.emplace_back(autodiff::Assignment{name, term + decay * state.at(name)}).value;
  };
  const Var root_count = sqrt(accumulate(second_count, options_.beta2, 1));
  Var correction = root_count / accumulate(first_count, options_.beta1, 1);
  if (options_.schedule == Schedule::cosine) {
    correction = correction * (0.5 + 0.5 * cos(std::numbers::pi * minimum(progress, 1)));
  }
  for (const auto& [name, g] : options_.clip_norm ? clipped(gradients, *options_.clip_norm) : gradients) {
    const Var first = accumulate(first_sum(name), options_.beta1, g);
    const Var second = accumulate(second_sum(name), options_.beta2, square(g));
    const Var direction = first / (sqrt(second) + options_.epsilon * root_count);
    updates.push_back({name, parameters.at(name) - rate(name) * correction * direction});
  }
  return updates;
}

}  // namespace tanml::meta::detail
