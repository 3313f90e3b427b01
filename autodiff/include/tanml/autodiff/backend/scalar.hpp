// The elementwise operations on single numbers, which every back end must agree with.
// This is part of the interface for back ends: see backend.hpp.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

#include "tanml/autodiff/backend/op.hpp"

namespace tanml::autodiff::backend {

/// A counter or position as an integer. Anything negative, huge or NaN becomes a value that no array reaches.
template <class T>
inline std::uint32_t to_word(T x) {
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(x >= 0 && x < T{0x1p31} ? x : T{-1}));
}

/// Folds a word into a hash with MurmurHash3's finaliser.
inline std::uint32_t absorb(std::uint32_t hash, std::uint32_t word) {
  hash = (hash ^ word) + 0x9e3779b9U;
  hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
  return hash ^ (hash >> 16);
}

/// Has 24 bits, so that both precisions hold it exactly.
template <class T>
inline T counter_random(std::uint64_t seed, T iteration, T task, T position) {
  std::uint32_t hash =
      absorb(absorb(0, static_cast<std::uint32_t>(seed)), static_cast<std::uint32_t>(seed >> 32));
  hash = absorb(absorb(absorb(hash, to_word(iteration)), to_word(task)), to_word(position));
  return static_cast<T>(static_cast<std::int32_t>(hash >> 8)) * T{0x1p-24};
}

}  // namespace tanml::autodiff::backend

// Inside tanml::autodiff, a formula's sqrt would be the tape's.
namespace tanml::formulas {

using std::log;
using std::rint;

/// The standard one writes the sign to a global variable, for which threads would race.
inline double lgamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}
inline float lgamma(float x) { return static_cast<float>(lgamma(double{x})); }

/// Defines a function, and keeps its text for a back end that compiles source.
#define TANML_WITH_SOURCE(source, ...) \
  __VA_ARGS__                          \
  inline constexpr std::string_view source = #__VA_ARGS__;

// clang-format off
TANML_WITH_SOURCE(polygamma_source,
/// ψ⁽ⁿ⁾(x), the derivative of order n + 1 of lgamma. At a pole it is NaN if the two sides differ in sign.
inline double polygamma(int n, double x) {
  // Σₖ (z + k)^−(n + 1), which is −ψ(z) for n = 0: term by term, and then by Euler and Maclaurin's formula.
  const auto zeta = [n](double z) {
    const auto inverse_power = [n](double base) {
      double power = 1;
      for (int k = 0; k < n; ++k) power /= base;
      return power;
    };
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): NVRTC has no std::array.
    const double bernoulli[] = {1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66, -691. / 2730, 7. / 6, -3617. / 510};
    const int converges_from = 12 + n;  // There the first term left out is below the rounding error.
    double total = 0;
    for (; z < converges_from; z += 1) total += inverse_power(z) / z;
    const double power = inverse_power(z);
    double rest = 0.5 * power / z;
    double term = rest * (n + 1) / z;
    for (int k = 1; k <= 8; ++k) {
      rest += bernoulli[k - 1] * term;
      term *= (n + 2. * k) * (n + 2 * k + 1) / ((2 * k + 1) * (2 * k + 2) * z * z);
    }
    return total + rest + (n == 0 ? -log(z) : power / n);
  };
  double factor = -1;
  for (int k = 1; k <= n; ++k) factor *= -k;
  if (!(x < 0)) return factor * zeta(x);
  // By the reflection formula, ψ⁽ⁿ⁾(x) − (−1)ⁿ ψ⁽ⁿ⁾(1 − x) has period 1.
  const double near_zero = x - rint(x);
  const double sign = n % 2 == 0 ? 1 : -1;
  if (near_zero == 0) return (1 - sign) / near_zero;
  return factor * (zeta(near_zero) - sign * zeta(1 - near_zero) + sign * zeta(1 - x));
})
// clang-format on

/// The formula of an elementwise operation's row. Operands past its arity are ignored.
template <class T>
inline T apply(autodiff::backend::Op op, T a, T b, T c, std::uint64_t seed) {
  using namespace std;
  using autodiff::backend::counter_random;
#define TANML_EVALUATE(name, arity, formula) \
  case autodiff::backend::Op::name:          \
    return formula;
  switch (op) {
    TANML_ELEMENTWISE_OPS(TANML_EVALUATE)
    default:
      return std::numeric_limits<T>::quiet_NaN();
  }
}

}  // namespace tanml::formulas
