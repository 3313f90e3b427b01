// The scale on which a history is read, and what all tasks share on it.
#pragma once

#include <optional>

#include "history/series.hpp"

namespace tanml::meta::detail {

/// A function of time that is straight between its knots, and flat beyond them.
struct Curve {
  Numbers knots{};
  Numbers values{};
  /// How many tasks it rests on at each knot.
  Numbers presence{};

  double at(double time) const;
  double presence_at(double time) const;
};

/// The target is taken as it is, or as log(y + shift). On that scale it is a task's own level, plus slopes on
/// the inputs and a curve in time that all tasks share.
struct View {
  std::optional<double> shift{};
  /// For each input that varies within a task.
  Numbers slopes{};
  Curve curve{};
  /// The pattern of a typical task, with a value for each step of a season. Empty if there is none.
  Numbers season{};
  /// The mean and the standard deviation of the tasks' levels.
  double level = 0;
  double level_deviation = 0;
  /// The usual change from row to row of a task whose mean is m: noise · (|m| + least_size)^noise_power.
  double noise = 1;
  double noise_power = 0;
  double least_size = 1;
  double most_size = 1;
  /// The share of a typical task's change from row to row that is left when the curve is taken out.
  double unexplained = 1;

  static View fit(const Frame& frame, std::span<const Series* const> tasks, std::optional<double> shift,
                  bool with_curve);

  double apply(double y) const;
  double restore(double value) const;
  double usual_change(double mean) const;
  double season_at(double steps) const;
};

}  // namespace tanml::meta::detail
