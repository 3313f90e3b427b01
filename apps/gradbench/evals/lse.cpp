// The logarithm of a sum of exponentials.
#include "gradbench/evals.hpp"

namespace tanml::apps::gradbench {

Eval lse_eval() {
  // The engine composes this of max, exp, sum and log, as the eval asks, and has no rule for its derivative.
  const auto f = [](const Var& x) { return log_sum_exp(x, 0); };
  return {{"primal", [f](const Field& input) { return value_of(f, input["x"].tensor({any_length})); }},
          {"gradient", [f](const Field& input) { return gradient_of(f, input["x"].tensor({any_length})); }}};
}

}  // namespace tanml::apps::gradbench
