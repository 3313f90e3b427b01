// What a task's known rows say of a row that is to be predicted.
#pragma once

#include "history/view.hpp"

namespace tanml::meta::detail {

/// On a view's scale, the row's target is about anchor + θ · terms, where θ is a function of the descriptor.
struct Example {
  double anchor = 0;
  /// The task's own usual change from row to row, widened for the distance ahead.
  double unit = 1;
  /// Ways in which the target may depart from the anchor, such as the task's trend and its season.
  Numbers terms{};
  Numbers descriptor{};
};

/// An example for each asked row of cuts of one series, which come in order of their known rows.
std::vector<Example> describe(const Frame& frame, const View& view, const Series& series,
                              std::span<const Cut> cuts);

}  // namespace tanml::meta::detail
