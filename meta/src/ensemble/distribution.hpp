// From a mean, a median and two widths to a whole predictive distribution, by the likelihood that suits the
// target.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>

#include "history/regression.hpp"

namespace tanml::meta::detail {

enum class Family : std::uint8_t { continuous, bounded, negative_binomial, hurdle, bernoulli };

constexpr auto names_of(Family /*type*/) {
  return std::array{"continuous", "bounded", "negative-binomial", "hurdle", "bernoulli"};
}

/// With a larger share of zeros, a median says little.
inline constexpr double many_zeros = 0.3;

/// Whether there are enough values to tell, and many are 0.
bool is_mostly_zero(std::span<const double> values);

/// The values that a target can take.
struct Domain {
  double least = -max_magnitude;
  double most = max_magnitude;
  bool whole = false;
  /// The mean of those above 0.
  double amount = 0;
  /// The share that are 0.
  double zeros = 0;

  /// The tasks' support rows are in order.
  static Domain fit(const TaskData& data, std::span<const Split> tasks);

  /// That of one task. A bound that its known values pass is none.
  Domain for_task(std::span<const double> known) const;
  bool is_binary() const { return whole && least == 0 && most == 1; }
  /// Whether the median says little, since it is mostly at an end.
  bool is_sparse() const { return is_binary() || (least == 0 && zeros > many_zeros); }
};

/// A prediction, and the domain of its task.
struct RowForecast {
  Spread spread;
  Domain domain;
  /// Whether the task has a known row.
  bool adapted = true;

  double mean() const;
};

struct Distribution {
  Family family = Family::continuous;
  /// Tukey's λ, in which 0.14 is close to normal and less has longer tails. For the negative binomial it is
  /// the dispersion, and for the hurdle the deviation of an amount's logarithm.
  double shape = 0.14;
  /// For the negative binomial: how much of a row's own width, past Poisson's, adds to its variance.
  double own_share = 0;
  /// For Tukey's: the level to read in place of each of `knots`, so that errors need not have its shape.
  /// Empty if they have.
  Numbers levels{};

  /// The ends stay, since the widths were calibrated for them.
  static constexpr std::array knots{0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95};

  /// Of those that suit the domain, the one with the least pinball loss. The rows are from so many tasks.
  static Distribution fit(const Domain& domain, std::span<const RowForecast> rows, std::span<const double> y,
                          std::size_t tasks);

  bool has_valid_levels() const;
};

/// One level's quantile, with all that does not depend on the row worked out once.
class Quantile {
 public:
  Quantile(const Distribution& distribution, double level);

  double operator()(const RowForecast& row) const;

 private:
  const Distribution& distribution_;
  double level_;
  /// Tukey's, in widths from the median: for a task with no known row, and for any other.
  double first_;
  double adapted_;
};

}  // namespace tanml::meta::detail
