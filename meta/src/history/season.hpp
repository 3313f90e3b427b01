#pragma once

#include <array>

#include "history/series.hpp"

namespace tanml::meta::detail {

/// From 0 to the period, for a whole number of steps.
std::size_t place_in_season(double steps, std::size_t period);

/// A task's own seasonal pattern. Times are in steps from its last known row.
class Season {
 public:
  Season(std::size_t period, std::span<const double> times, std::span<const double> values);

  /// Over all seasons, and shrunk as far as they disagree.
  double usual(double time) const { return strength_ * mean_[phase(time)]; }
  double unshrunk(double time) const { return mean_[phase(time)]; }
  /// Other estimates: unshrunk, mostly from the latest seasons, from the last alone, and with neighbouring
  /// phases.
  std::array<double, 4> others(double time) const;
  /// From 0 to 1.
  double strength() const { return strength_; }

 private:
  std::size_t phase(double time) const;

  Numbers mean_;
  Numbers recent_;
  Numbers last_;
  double strength_ = 0;
};

}  // namespace tanml::meta::detail
