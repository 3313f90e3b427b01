#pragma once

#include <optional>

#include "m_kernels/expansion.hpp"
#include "optimizer/runs/history.hpp"
#include "tanml/kernels/optimizer.hpp"

namespace tanml::kernels::detail {

/// K₂ᴬ of a ridge machine with the squared exponential kernel, scaled to a mean variance of 1.
class TunedCovariance {
 public:
  /// `probes` are points spread over the box [−1, 1].
  TunedCovariance(const History& experiment, const Matrix& probes);

  const Tuning& tuning() const { return tuning_; }

  /// Not for flat data. A point outside the box, where K₂ᴬ can overflow, counts as the nearest one inside.
  double operator()(Values a, Values b) const;
  /// The machine's own prediction, on the scale of standardised values. Not for flat data.
  double trend(Values point) const;

 private:
  Tuning tuning_;
  std::optional<ReweightedKernel> kernel_;
  double scale_ = 1;
  std::optional<Expansion> prediction_;
  double bias_ = 0;
};

}  // namespace tanml::kernels::detail
