#pragma once

#include "optimizer/runs/history.hpp"
#include "optimizer/runs/space.hpp"

namespace tanml::kernels::detail {

/// Auxiliary data with fewer points is flat, and so is that of which less is predicted: the best of many
/// candidates explains a few per cent of pure noise.
inline constexpr std::size_t least_auxiliary_points = 3;
inline constexpr double least_explained = 0.1;

/// The share of the variance of `count` standardised values that is predicted, each being left out in turn.
double explained_share(double mean_squared_error, std::size_t count);

/// An earlier experiment as a function: the mean of a Gaussian process on its standardised losses. It costs a
/// small part of what a tuned covariance does, so there can be hundreds.
class Trend {
 public:
  Trend() = default;
  Trend(const Space& space, const History& experiment);

  const Tuning& tuning() const { return tuning_; }
  /// Not for flat data.
  double operator()(Values point) const;

 private:
  Tuning tuning_;
  Vector lengths_;
  /// A column for each run: its coordinates over the lengths, and then −½ of their sum of squares.
  Matrix terms_;
  Vector coefficients_;
  double mean_ = 0;
};

}  // namespace tanml::kernels::detail
