#include "gradbench/descent.hpp"

#include <limits>

namespace tanml::apps::gradbench {
namespace {

// The suite's answers depend on these three.
constexpr double first_rate = 1e-5;
constexpr double tolerance = 1e-5;
constexpr double successes_to_double = 10;

/// The suite's descents take a few hundred trials.
constexpr std::size_t most_trials = 1000;

/// The places in the loop's state.
struct Descent {
  enum { point, value, gradient, rate, successes };
};

}  // namespace

autodiff::ValueAndGrad differentiate(Mode mode, const Function& f, const Var& x) {
  if (mode == Mode::reverse) return autodiff::value_and_grad([&](const Vars& at) { return f(at[0]); }, {x});
  Var y;
  Vars partials;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const autodiff::ValueAndTangent along = jvp(f, x, unit_vector(x, i));
    y = along.value;
    partials.push_back(along.tangent);
  }
  return {y, {stack(partials)}};
}

Var descend(Mode mode, const Function& f, const Var& start) {
  const auto unsettled = [](const Vars& now) {
    const Var steepness = norm(now[Descent::gradient]);
    return 1 - maximum(steepness <= tolerance, now[Descent::rate] * steepness <= tolerance);
  };
  // A trial that fails halves the rate, and a run of successes doubles it.
  const auto try_step = [&](const Vars& now) {
    const Var trial = now[Descent::point] - now[Descent::rate] * now[Descent::gradient];
    const autodiff::ValueAndGrad there = differentiate(mode, f, trial);
    const Var better = there.value < now[Descent::value];
    const Var run = better * (now[Descent::successes] + 1);
    const Var doubling = equal(run, successes_to_double);
    return Vars{select(better, trial, now[Descent::point]), select(better, there.value, now[Descent::value]),
                select(better, there.gradients[0], now[Descent::gradient]),
                now[Descent::rate] * select(better, 1 + doubling, 0.5), select(doubling, 0, run)};
  };
  const autodiff::ValueAndGrad first = differentiate(mode, f, start);
  const autodiff::Iterated last = autodiff::while_loop(
      unsettled, try_step, {start, first.value, first.gradients[0], first_rate, 0}, most_trials);
  return select(last.finished, last.state[Descent::point], std::numeric_limits<double>::quiet_NaN());
}

Eval in_all_modes(Workload (*prepare)(const Field& input, Mode outer, Mode inner)) {
  const auto with = [=](Mode outer, Mode inner) {
    return [=](const Field& input) { return prepare(input, outer, inner); };
  };
  return {{"ff", with(Mode::forward, Mode::forward)},
          {"fr", with(Mode::forward, Mode::reverse)},
          {"rf", with(Mode::reverse, Mode::forward)},
          {"rr", with(Mode::reverse, Mode::reverse)}};
}

}  // namespace tanml::apps::gradbench
