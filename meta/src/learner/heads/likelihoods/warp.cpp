#include "learner/heads/likelihoods/warp.hpp"

#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

constexpr const char* bend_name = "head.warp.bend";
constexpr const char* skew_name = "head.warp.skew";

/// Below this ρ, float32 would lose the digits of y.
constexpr double least_rho = 0.02;
constexpr double most_rho = 8;
/// The steepest slope is cosh γ. Unbounded, it would make the likelihood of a repeated value infinite.
constexpr double most_gamma = 3;
/// These keep a forecast finite, however far it is from the training data.
constexpr double most_exponent = 15;
constexpr double most_log_gain = 2;

Var sinh(const Var& x) { return 0.5 * (exp(x) - exp(-x)); }
Var cosh(const Var& x) { return 0.5 * (exp(x) + exp(-x)); }

Var asinh(const Var& x) {
  const Var sign = 2 * (x >= 0) - 1;
  return sign * log(sign * x + sqrt(square(x) + 1));
}

}  // namespace

ParameterSpecs Warp::parameter_specs(std::size_t outputs) {
  return {{bend_name, {.start = Tensor::full({outputs}, -3)}},
          {skew_name, {.start = Tensor::full({outputs}, 0)}}};
}

Warp::Warp(const ParameterVars& parameters)
    : active_(true),
      rho_(least_rho + most_rho * sigmoid(parameters.at(bend_name))),
      gamma_(most_gamma * tanh(parameters.at(skew_name))) {}

Var Warp::argument(const Var& y) const { return rho_ * cosh(gamma_) * y + sinh(gamma_); }

Var Warp::apply(const Var& y) const { return active_ ? (asinh(argument(y)) - gamma_) / rho_ : y; }

Var Warp::log_slope(const Var& y) const {
  return active_ ? log(cosh(gamma_)) - 0.5 * log1p(square(argument(y))) : Var(0);
}

Var Warp::restore(const Var& mean, const Var& variance) const {
  if (!active_) return mean;
  const Var median = sinh(clip(gamma_ + rho_ * mean, -most_exponent, most_exponent));
  const Var gain = exp(minimum(0.5 * square(rho_) * variance, most_log_gain));
  return (median * gain - sinh(gamma_)) / (rho_ * cosh(gamma_));
}

}  // namespace tanml::meta::detail
