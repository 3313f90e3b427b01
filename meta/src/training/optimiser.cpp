#include "training/optimiser.hpp"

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
std::string velocity(const std::string& parameter) { return "sgd/velocity/" + parameter; }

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

Optimiser::Optimiser(const TrainOptions& options, const ParameterShapes& parameters)
    : options_(options.adam), sgd_(options.sgd) {
  check_options(options_, parameters);
  if (!sgd_) state_ = {{first_count, {}}, {second_count, {}}};
  for (const auto& [name, shape] : parameters) {
    if (moves(name) && sgd_) state_[velocity(name)] = shape;
    if (moves(name) && !sgd_) state_[first_sum(name)] = state_[second_sum(name)] = shape;
  }
}

std::optional<double> Optimiser::rate(const std::string& name) const {
  auto own = options_.group_rates.find(name);
  if (own == options_.group_rates.end()) own = options_.group_rates.find(std::string(group_of(name)));
  if (own != options_.group_rates.end()) return own->second;
  return sgd_ ? std::nullopt : std::optional(options_.learning_rate);
}

bool Optimiser::moves(const std::string& name) const { return rate(name) != 0; }

Optimiser::Assignments Optimiser::step(const ParameterVars& parameters, const ParameterVars& gradients,
                                       const Var& progress) const {
  ParameterVars before = read_parameters(parameters.begin()->second.tape(), state_);
  before.insert(parameters.begin(), parameters.end());
  const Var schedule =
      options_.schedule == Schedule::cosine ? 0.5 + 0.5 * cos(std::numbers::pi * minimum(progress, 1)) : 1;
  const ParameterVars taken = options_.clip_norm ? clipped(gradients, *options_.clip_norm) : gradients;
  return sgd_ ? sgd_step(before, taken, schedule) : adam_step(before, taken, schedule);
}

Optimiser::Assignments Optimiser::adam_step(const ParameterVars& before, const ParameterVars& gradients,
                                            const Var& schedule) const {
  autodiff::Adam adam{
      .beta1 = options_.beta1, .beta2 = options_.beta2, .epsilon = options_.epsilon, .schedule = schedule};
  // Each parameter has a step to itself, at its own rate. The tape records what those have in common once.
  const std::vector<Var> counts{before.at(first_count), before.at(second_count)};
  const std::vector<Var> next_counts = adam.step(counts, {});
  Assignments updates{{second_count, next_counts[1]}, {first_count, next_counts[0]}};
  for (const auto& [name, g] : gradients) {
    adam.rate = *rate(name);
    const std::vector<Var> next = adam.step(
        {before.at(name), before.at(first_sum(name)), before.at(second_sum(name)), counts[0], counts[1]},
        {g});
    updates.insert(updates.end(), {{first_sum(name), next[1]}, {second_sum(name), next[2]}, {name, next[0]}});
  }
  return updates;
}

Optimiser::Assignments Optimiser::sgd_step(const ParameterVars& before, const ParameterVars& gradients,
                                           const Var& schedule) const {
  sgd_->step({}, {});  // It checks a rate that is a plain number, which the schedule would hide.
  Assignments updates;
  for (const auto& [name, g] : gradients) {
    const autodiff::Sgd sgd{.rate = schedule * (rate(name) ? *rate(name) : sgd_->rate),
                            .momentum = sgd_->momentum};
    const std::vector<Var> next = sgd.step({before.at(name), before.at(velocity(name))}, {g});
    updates.insert(updates.end(), {{velocity(name), next[1]}, {name, next[0]}});
  }
  return updates;
}

}  // namespace tanml::meta::detail
