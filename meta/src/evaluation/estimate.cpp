#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "tanml/meta/cross_validation.hpp"

namespace tanml::meta {
namespace {

/// P(|T| < √ν tan θ) with ν degrees of freedom, which is a finite series in cos θ.
double central_t_probability(double theta, std::size_t freedom) {
  const bool odd = freedom % 2 == 1;
  const double cosine = std::cos(theta);
  double term = odd ? cosine : 1;
  double series = 0;
  for (std::size_t power = odd ? 1 : 0; power + 2 <= freedom; power += 2) {
    series += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  return odd ? (theta + std::sin(theta) * series) * 2 / std::numbers::pi : std::sin(theta) * series;
}

double critical_t(std::size_t freedom) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int halving = 0; halving < 50; ++halving) {
    const double middle = (low + high) / 2;
    (central_t_probability(middle, freedom) < 0.95 ? low : high) = middle;
  }
  return std::sqrt(static_cast<double>(freedom)) * std::tan(low);
}

}  // namespace

Estimate estimate_mean(std::span<const double> values) {
  const double unknown = std::nan("");
  const auto count = static_cast<double>(values.size());
  const double mean = values.empty() ? unknown : std::accumulate(values.begin(), values.end(), 0.0) / count;
  if (values.size() < 2) return {.mean = mean, .margin = unknown, .count = values.size()};

  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double standard_error = std::sqrt(squares / (count - 1) / count);
  return {.mean = mean, .margin = critical_t(values.size() - 1) * standard_error, .count = values.size()};
}

Estimate estimate_paired_difference(std::span<const double> a, std::span<const double> b) {
  if (a.size() != b.size()) throw Error(fmt::format("cannot pair {} values with {}", a.size(), b.size()));
  std::vector<double> differences(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) differences[i] = a[i] - b[i];
  return estimate_mean(differences);
}

}  // namespace tanml::meta
