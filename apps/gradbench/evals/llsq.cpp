// The squared error of a polynomial with coefficients x, as a fit to sign(t) at n even steps from −1 to 1.
#include "gradbench/evals.hpp"

namespace tanml::apps::gradbench {
namespace llsq {
namespace {

/// By Horner's rule. The coefficients start with the constant term.
Var polynomial(const Var& coefficients, const Var& t) {
  const std::size_t m = coefficients.size();
  const Var highest_first = gather(coefficients, static_cast<double>(m - 1) - counting(t, m));
  const auto step = [&](const Vars& so_far, const Vars& coefficient) {
    return autodiff::Scanned{{so_far[0] * t + coefficient[0]}};
  };
  return autodiff::scan(step, {constant_vector(t, std::vector<double>(t.size()))}, Vars{highest_first})
      .carry[0];
}

Function error_for(const Field& input) {
  return [n = input["n"].count(2)](const Var& x) {
    const Var t = 2 * counting(x, n) / static_cast<double>(n - 1) - 1;
    const Var sign = (t > 0) - (t < 0);
    return sum(square(sign - polynomial(x, t))) / 2;
  };
}

Workload primal(const Field& input) { return value_of(error_for(input), input["x"].tensor({any_length})); }
Workload gradient(const Field& input) {
  return gradient_of(error_for(input), input["x"].tensor({any_length}));
}

}  // namespace
}  // namespace llsq

Eval llsq_eval() { return {{"primal", llsq::primal}, {"gradient", llsq::gradient}}; }

}  // namespace tanml::apps::gradbench
