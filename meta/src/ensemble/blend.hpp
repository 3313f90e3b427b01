// Several predictors' distributions made into one.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "history/regression.hpp"

namespace tanml::meta::detail {

/// The learner, two readings of the history, and the naive forecast.
inline constexpr std::size_t most_members = 4;

/// A value for each member of an ensemble. There is one for every row, so it takes nothing from the heap.
template <class T>
class PerMember {
 public:
  explicit PerMember(std::size_t size = 0) : size_(size) {}
  explicit PerMember(std::span<const T> values) : size_(values.size()) { std::ranges::copy(values, begin()); }

  std::size_t size() const { return size_; }
  T* begin() { return values_.data(); }
  T* end() { return begin() + size_; }
  const T* begin() const { return values_.data(); }
  const T* end() const { return begin() + size_; }
  T& operator[](std::size_t member) { return values_[member]; }
  const T& operator[](std::size_t member) const { return values_[member]; }

 private:
  std::array<T, most_members> values_{};
  std::size_t size_;
};

/// What each member of an ensemble predicted for a row whose target is known.
struct Check {
  PerMember<Spread> members;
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

  /// `tilted` is the tilt's factor for the task.
  Spread apply(std::span<const Spread> members, std::span<const double> own_weights, double tilted) const;
  /// Moves a share of the way to another.
  void approach(const Blend& other, double share);
};

/// Gives the others their share of what the learner loses. Without a history, it loses nothing.
void scale_learner(std::span<double> weights, double factor);

/// Changes the weights by how well each member predicted a task's own latest rows.
void reweigh(std::span<double> weights, std::span<const Check> latest);

}  // namespace tanml::meta::detail
