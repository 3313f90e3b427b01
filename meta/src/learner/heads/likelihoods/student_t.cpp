#include "learner/heads/likelihoods/student_t.hpp"

#include <numbers>

#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

using autodiff::Var;

/// log Γ(x), less a constant: Stirling's series at x + 2, which is within 1e-5 for x ≥ 1/2.
Var log_gamma(const Var& x) {
  const Var z = x + 2;
  return (z - 0.5) * log(z) - z + (1.0 / 12 - 1.0 / 360 / square(z)) / z - log(x * (x + 1));
}

}  // namespace

Var student_loss(const Var& squared_distance, const Var& dimensions, const Var& freedom) {
  const Var half_total = 0.5 * (freedom + dimensions);
  const Var constant =
      log_gamma(0.5 * freedom) - log_gamma(half_total) + 0.5 * dimensions * log(std::numbers::pi * freedom);
  return half_total * log1p(squared_distance / freedom) + constant;
}

// Fisher's expansion in 1/ν about the normal percentile (Abramowitz and Stegun, 26.7.5).
Var student_95th_percentile(const Var& freedom) {
  const Var u = 1 / freedom;
  return 1.6448536 + u * (1.5237691 + u * (1.4202030 + u * (0.9830015 + u * 0.4338765)));
}

}  // namespace tanml::meta::detail
