#include <fmt/format.h>

#include <cmath>

#include "tanml/autodiff/ops.hpp"
#include "tanml/autodiff/optimisers.hpp"
#include "tape/graph.hpp"

namespace tanml::autodiff {
namespace {

/// What follows the parameters in a state: so many arrays in the shape of each, and then so many single
/// numbers.
struct StateLayout {
  std::string_view optimiser;
  std::size_t moments;
  std::size_t counts;
};

constexpr StateLayout sgd_layout{.optimiser = "Sgd", .moments = 1, .counts = 0};
constexpr StateLayout adam_layout{.optimiser = "Adam", .moments = 2, .counts = 2};

Tensor zeros_beside(const Tensor& like, const Shape& shape) {
  return Tensor::full(shape, 0, like.precision());
}

Var zeros_beside(const Var& like, const Shape& shape) {
  const Var zeros = broadcast(like.tape().constant(Tensor({}, {0})), shape);
  return like.tasks().shared() ? zeros : per_task(zeros, like.tasks());
}

template <class Value>
std::vector<Value> first_state(const StateLayout& layout, const std::vector<Value>& parameters) {
  if (parameters.empty()) throw Error(fmt::format("{}: there are no parameters", layout.optimiser));
  std::vector<Value> state = parameters;
  for (std::size_t moment = 0; moment < layout.moments; ++moment) {
    for (const Value& parameter : parameters) state.push_back(zeros_beside(parameter, parameter.shape()));
  }
  state.insert(state.end(), layout.counts, zeros_beside(parameters.front(), {}));
  return state;
}

void check_state(const StateLayout& layout, const std::vector<Var>& state,
                 const std::vector<Var>& gradients) {
  const std::size_t arrays = (1 + layout.moments) * gradients.size();
  if (state.size() != arrays + layout.counts) {
    throw Error(fmt::format("{}: {} gradients need a state of {} values, as start() makes, but it has {}",
                            layout.optimiser, gradients.size(), arrays + layout.counts, state.size()));
  }
  for (std::size_t entry = 0; entry < arrays; ++entry) {
    const std::size_t parameter = entry % gradients.size();
    if (state[entry].shape() == gradients[parameter].shape()) continue;
    throw Error(fmt::format("{}: gradient {} has shape {}, but entry {} of the state has {}",
                            layout.optimiser, parameter, to_string(gradients[parameter].shape()), entry,
                            to_string(state[entry].shape())));
  }
}

/// A setting that the tape computes has no number to check yet.
void check_setting(std::string_view name, const Var& setting, bool (*holds)(double),
                   std::string_view constraint) {
  const auto number = detail::known_number(setting);
  if (number && !holds(*number))
    throw Error(fmt::format("{} is {}, but must be {}", name, *number, constraint));
}

void check_rate(std::string_view name, const Var& rate) {
  check_setting(
      name, rate, [](double x) { return std::isfinite(x) && x >= 0; }, "finite and at least 0");
}

void check_decay(std::string_view name, const Var& decay) {
  check_setting(
      name, decay, [](double x) { return x >= 0 && x < 1; }, "in [0, 1)");
}

Var decayed_sum(const Var& term, const Var& decay, const Var& earlier) { return term + decay * earlier; }

}  // namespace

std::vector<Var> Sgd::start(const std::vector<Var>& parameters) const {
  return first_state(sgd_layout, parameters);
}

std::vector<Tensor> Sgd::start(const std::vector<Tensor>& parameters) const {
  return first_state(sgd_layout, parameters);
}

std::vector<Var> Sgd::step(const std::vector<Var>& state, const std::vector<Var>& gradients) const {
  check_state(sgd_layout, state, gradients);
  check_rate("Sgd: rate", rate);
  check_decay("Sgd: momentum", momentum);
  const std::size_t n = gradients.size();
  std::vector<Var> next = state;
  for (std::size_t i = 0; i < n; ++i) {
    Var& velocity = next[n + i];
    velocity = decayed_sum(gradients[i], momentum, velocity);
    next[i] -= rate * velocity;
  }
  return next;
}

std::vector<Var> Adam::start(const std::vector<Var>& parameters) const {
  return first_state(adam_layout, parameters);
}

std::vector<Tensor> Adam::start(const std::vector<Tensor>& parameters) const {
  return first_state(adam_layout, parameters);
}

// The moments are kept as decayed sums, and divided by the decayed count of their terms. That is Adam's bias
// correction, with fewer operations on each parameter and no power to compute.
std::vector<Var> Adam::step(const std::vector<Var>& state, const std::vector<Var>& gradients) const {
  check_state(adam_layout, state, gradients);
  check_rate("Adam: rate", rate);
  check_rate("Adam: schedule", schedule);
  check_decay("Adam: beta1", beta1);
  check_decay("Adam: beta2", beta2);
  check_setting(
      "Adam: epsilon", epsilon, [](double x) { return std::isfinite(x) && x > 0; }, "finite and above 0");
  const std::size_t n = gradients.size();
  std::vector<Var> next = state;
  Var& first_count = next[3 * n];
  Var& second_count = next[3 * n + 1];
  first_count = decayed_sum(1, beta1, first_count);
  second_count = decayed_sum(1, beta2, second_count);
  const Var root_count = sqrt(second_count);
  const Var correction = root_count / first_count * schedule;
  for (std::size_t i = 0; i < n; ++i) {
    Var& first = next[n + i];
    Var& second = next[2 * n + i];
    first = decayed_sum(gradients[i], beta1, first);
    second = decayed_sum(square(gradients[i]), beta2, second);
    // This root is a norm of the gradients so far. That of sqrt has an infinite slope where they are all 0.
    const Var root = detail::elementwise(detail::Op::norm_root, {second});
    const Var direction = first / (root + epsilon * root_count);
    next[i] -= rate * correction * direction;
  }
  return next;
}

}  // namespace tanml::autodiff
