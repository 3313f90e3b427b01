#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/statistics.hpp"
#include "data/task_data.hpp"

namespace tanml::meta::detail {

/// The baseline η = βᵀx + bᵀz, where each task has a normal b of its own. For a number, z is 1 and some of
/// the inputs, and y is η and noise. For classes, z is 1, and η is the log odds of one class against the
/// rest.
struct RandomEffects {
  struct Equation {
    /// β, for 1 and then each standardised input.
    Numbers coefficients;
    /// Of b, row by row.
    Numbers covariance;
    /// The noise's variance, or 1 for classes.
    double noise = 1;
  };

  /// Of each input, and then of the target.
  Numbers centres{};
  Numbers scales{};
  /// The inputs that have a random slope.
  std::vector<std::size_t> slopes{};
  /// One for a number or two classes, and else one for each class.
  std::vector<Equation> equations{};

  static constexpr std::size_t most_slopes = 16;

  /// By maximum likelihood on a sample of the tasks, with Laplace's approximation for classes. Nothing if the
  /// inputs or the classes are too many.
  static std::optional<RandomEffects> fit(const TaskData& data, std::span<const Split> tasks,
                                          const PhaseCallback& phase = {});

  /// At the query rows: a number with its 90 % interval, or each class's probability.
  Prediction predict(const TaskData& data, const Split& split) const;
};

}  // namespace tanml::meta::detail
