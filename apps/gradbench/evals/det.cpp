// The determinant by expansion by minors. The eval is there for the n! terms that this has, so a minor is
// computed anew each time that it is met.
#include "gradbench/evals.hpp"

namespace tanml::apps::gradbench {
namespace det {
namespace {

/// Larger matrices take their minors in turn. All the minors of this one fit in a processor's cache.
constexpr std::size_t largest_at_once = 7;
/// The next size would take many minutes.
constexpr std::size_t largest = 13;

/// Where each entry of each minor of the first row lies in an n × n matrix, as (n − 1, n − 1, n).
std::vector<double> minor_positions(std::size_t n) {
  std::vector<double> positions;
  for (std::size_t row = 1; row < n; ++row) {
    for (std::size_t column = 0; column + 1 < n; ++column) {
      for (std::size_t struck = 0; struck < n; ++struck) {
        positions.push_back(static_cast<double>(row * n + (column < struck ? column : column + 1)));
      }
    }
  }
  return positions;
}

/// Each column of `matrices` is an n × n matrix, row after row.
Var determinants(const Var& matrices, std::size_t n) {
  if (n == 1) return at(matrices, 0);
  const std::size_t count = matrices.shape()[1], entries = (n - 1) * (n - 1);
  const Var minors = gather(matrices, constant_vector(matrices, minor_positions(n)));
  Var of_minors;
  if (n <= largest_at_once) {
    of_minors = reshape(determinants(reshape(minors, {entries, n * count}), n - 1), {n, count});
  } else {
    const auto step = [n](const Vars&, const Vars& minor) {
      return autodiff::Scanned{.carry = {}, .outputs = {determinants(minor[0], n - 1)}};
    };
    of_minors = scan(step, {}, Vars{transpose(reshape(minors, {entries, n, count}), 0, 1)}).outputs[0];
  }
  std::vector<double> signs(n, 1);
  for (std::size_t column = 1; column < n; column += 2) signs[column] = -1;
  return matmul(constant_vector(matrices, signs), slice(matrices, 0, 0, n) * of_minors);
}

Workload prepare(const Field& input, Workload (*of)(const Function&, const Tensor&)) {
  const std::size_t n = input["ell"].count(1, largest);
  return of(
      [n](const Var& a) {
        return at(determinants(reshape(a, {n * n, 1}), n), 0);
      },
      input["A"].tensor({n * n}));
}

}  // namespace
}  // namespace det

Eval det_eval() {
  return {{"primal", [](const Field& input) { return det::prepare(input, value_of); }},
          {"gradient", [](const Field& input) { return det::prepare(input, gradient_of); }}};
}

}  // namespace tanml::apps::gradbench
