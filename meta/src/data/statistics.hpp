// Means, quantiles and least squares on the host.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "io/ranks/peers.hpp"

namespace tanml::meta::detail {

using Numbers = std::vector<double>;

/// The value with this share of the others below it, or 0 if there are none.
double quantile_of(Numbers values, double share);
/// The same without a copy. It reorders them.
double quantile_in_place(std::span<double> values, double share);
/// Of all ranks' values together.
double quantile_of(Numbers values, double share, const Peers& peers);

double dot(std::span<const double> a, std::span<const double> b);

/// A weighted mean, which is 0 until it has a weight.
struct Mean {
  double total = 0;
  double weight = 0;

  static auto fields(auto& self) { return std::tie(self.total, self.weight); }

  void add(double value, double own_weight = 1) {
    total += own_weight * value;
    weight += own_weight;
  }
  /// `prior` is the weight of a further value of 0.
  double value(double prior = 0) const { return weight + prior > 0 ? total / (weight + prior) : 0; }
};

/// Ridge regression, a row at a time.
class LeastSquares {
 public:
  explicit LeastSquares(std::size_t inputs) : moments_(inputs), products_(inputs * inputs) {}

  void clear();
  void add(std::span<const double> x, double y, double weight = 1);
  /// With a positive penalty on the square of each coefficient.
  Numbers solve(std::span<const double> penalties) const;

 private:
  Numbers moments_;
  Numbers products_;  // Only the lower triangle is filled.
};

/// Replaces logits by the softmax of them over the temperature.
void apply_softmax(std::span<double> logits, double temperature = 1);

}  // namespace tanml::meta::detail
