// The saddle point of ‖x‖² − ‖y‖², by a descent in x that differentiates through an ascent in y.
#include "gradbench/descent.hpp"

namespace tanml::apps::gradbench {
namespace saddle {
namespace {

Var payoff(const Var& x, const Var& y) { return sum(square(x)) - sum(square(y)); }

Workload prepare(const Field& input, Mode outer, Mode inner) {
  const auto saddle_point = [=](const Var& start) {
    const auto best_reply = [&](Mode mode, const Var& x) {
      return descend(
          mode, [&](const Var& y) { return -payoff(x, y); }, start);
    };
    const Var best = descend(
        outer, [&](const Var& x) { return payoff(x, best_reply(inner, x)); }, start);
    return autodiff::concatenate({best, best_reply(outer, best)}, 0);
  };
  return value_of(saddle_point, input["start"].tensor({2}));
}

}  // namespace
}  // namespace saddle

Eval saddle_eval() { return in_all_modes(saddle::prepare); }

}  // namespace tanml::apps::gradbench
