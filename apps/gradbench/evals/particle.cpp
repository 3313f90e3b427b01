// Moves one of two fixed charges by w, so that a charged particle that they repel passes through the origin.
#include <limits>

#include "gradbench/descent.hpp"

namespace tanml::apps::gradbench {
namespace particle {
namespace {

constexpr double time_step = 0.1;
/// The particle takes a few hundred steps, if it comes down at all.
constexpr std::size_t most_steps = 2000;

/// The squared distance from the origin at which the particle crosses the x axis, or NaN if it does not.
Var squared_miss(Mode mode, const Var& w) {
  const auto pair = [&](double x, double y) { return constant_vector(w, {x, y}); };
  const Var moved_charge = pair(10, 10) - w * pair(0, 1);
  const auto potential = [&](const Var& x) { return 1 / norm(x - moved_charge) + 1 / norm(x - pair(10, 0)); };

  // The state is the position and the velocity.
  const auto next_position = [](const Vars& state) { return state[0] + time_step * state[1]; };
  const auto stays_above = [&](const Vars& state) { return at(next_position(state), 1) > 0; };
  const auto euler_step = [&](const Vars& state) {
    return Vars{next_position(state),
                state[1] - time_step * differentiate(mode, potential, state[0]).gradients[0]};
  };
  const autodiff::Iterated flight =
      autodiff::while_loop(stays_above, euler_step, {pair(0, 8), pair(0.75, 0)}, most_steps);

  const Var &position = flight.state[0], &velocity = flight.state[1];
  const Var crossing = at(position, 0) - at(position, 1) / at(velocity, 1) * at(velocity, 0);
  return select(flight.finished, square(crossing), std::numeric_limits<double>::quiet_NaN());
}

Workload prepare(const Field& input, Mode outer, Mode inner) {
  const auto best_shift = [=](const Var& start) {
    return at(descend(
                  outer, [=](const Var& w) { return squared_miss(inner, w); }, flatten(start)),
              0);
  };
  return value_of(best_shift, input["w"].tensor({}));
}

}  // namespace
}  // namespace particle

Eval particle_eval() { return in_all_modes(particle::prepare); }

}  // namespace tanml::apps::gradbench
