// Several predictors' distributions made into one.
#pragma once

#include <span>

#include "history/regression.hpp"

namespace tanml::meta::detail {

/// What each member of an ensemble predicted for a row whose target is known.
struct Check {
  std::vector<Spread> members;
  double y = 0;
  double weight = 1;
  /// How many rows of its task they were shown.
  std::size_t known = 0;
};

/// The weighted mean, with any stray member held near the others. Where they disagree, it is wider.
Spread mix(std::span<const Spread> all, std::span<const double> weights);

/// The standard deviation of a normal distribution with the same 90 % interval.
inline double deviation_of(const Spread& spread) { return (spread.below + spread.above) / (2 * normal_95th); }

struct BlendOptions {
  std::size_t members = 0;
  /// That the checks come from.
  std::size_t tasks = 0;
  /// The learner was trained on the checks' rows. On others, its squared error is larger by this share.
  double optimism = 0;
  /// Whether the checks are of tasks with no known row.
  bool first = false;
  bool sparse = false;
};

/// The members' widths may shrink with the known rows faster or slower than their errors do. This factor
/// makes up for it: a power of that count, within the counts that it was fitted to.
struct WidthTilt {
  double power = 0;
  /// The counts' logarithms.
  double centre = 0;
  double most = 0;

  static WidthTilt fit(std::span<const Check> checks, std::span<const Spread> mixed, std::size_t tasks);
  double factor(std::size_t known) const;
};

/// The members are the learner, then the readings of the history, and last the naive forecast.
struct Blend {
  Numbers weights{};
  /// Factors on the mix's mean and on its widths.
  double mean = 1;
  double below = 1;
  double above = 1;
  WidthTilt tilt{};

  static Blend fit(std::span<const Check> checks, const BlendOptions& options);
  /// Fits only the factors.
  static Blend with_weights(Numbers weights, std::span<const Check> checks, const BlendOptions& options);

  Spread apply(const Check& check, std::span<const double> own_weights) const;
  /// Moves a share of the way to another.
  void approach(const Blend& other, double share);
};

/// Gives the others their share of what the learner loses. Without a history, it loses nothing.
void scale_learner(Numbers& weights, double factor);

/// Changes the weights by how well each member predicted a task's own latest rows.
void reweigh(Numbers& weights, std::span<const Check> latest);

}  // namespace tanml::meta::detail
