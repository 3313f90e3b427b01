#include "training/adam.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numbers>
#include <set>
#include <utility>

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/optimisers.hpp"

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
  autodiff::Adam adam{.beta1 = options_.beta1, .beta2 = options_.beta2, .epsilon = options_.epsilon};
  if (options_.schedule == Schedule::cosine)
    adam.schedule = 0.5 + 0.5 * cos(std::numbers::pi * minimum(progress, 1));
  // Each parameter has a step to itself, at its own rate. The tape records what those have in common once.
  const std::vector<Var> counts{state.at(first_count), state.at(second_count)};
  const std::vector<Var> next_counts = adam.step(counts, {});
  std::vector<autodiff::Assignment> updates{{second_count, next_counts[1]}, {first_count, next_counts[0]}};
  for (const auto& [name, g] : options_.clip_norm ? clipped(gradients, *options_.clip_norm) : gradients) {
    adam.rate = rate(name);
    const std::vector<Var> next = adam.step(
        {parameters.at(name), state.at(first_sum(name)), state.at(second_sum(name)), counts[0], counts[1]},
        {g});
    updates.insert(updates.end(), {{first_sum(name), next[1]}, {second_sum(name), next[2]}, {name, next[0]}});
  }
  return updates;
}

}  // namespace tanml::meta::detail
