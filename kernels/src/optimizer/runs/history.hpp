#pragma once

#include "optimizer/runs/outliers.hpp"
#include "tanml/kernels/gaussian_process.hpp"

namespace tanml::kernels::detail {

/// Shifted and scaled to mean 0 and variance 1, without overflow. All zeros if they are constant.
Vector standardised(Vector values);

/// The finished runs of an experiment, as a surrogate takes them.
struct History {
  explicit History(const Runs& runs);

  /// Whether the successes have different values.
  bool varies() const { return y.size() > 0 && y.max() > 0; }
  /// The best success within the box, if any is: one outside it may be out of reach. There must be a success.
  std::size_t incumbent() const;
  /// Takes a forecast of `y` back to the losses' units. They must vary.
  Normal loss_of(Normal forecast) const;

  Screening screening;
  /// The points of the runs that are believed, and their losses.
  Matrix successes;
  Vector losses;
  /// Whether a few losses would dwarf the rest, as those of runs that diverged do.
  bool logarithmic = false;
  /// The losses or their logs, standardised.
  Vector y;

  /// The outliers too.
  Matrix failures;
  Matrix too_good;
};

}  // namespace tanml::kernels::detail
