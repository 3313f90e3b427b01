#include "optimizer/surrogate/sites.hpp"

#include <algorithm>

namespace tanml::kernels::detail {

Sites::Sites(Matrix x, const Matrix& runs, const Auxiliary* auxiliary) : x_(std::move(x)) {
  if (!auxiliary) return;
  for (std::size_t i = 0; i < size(); ++i) trends_.add_row(auxiliary->trends(x_.row(i)));
  if (!auxiliary->tuned()) return;
  covariance_ = &*auxiliary->tuned();
  tuned_variances_.resize(size());
  // Rounding can leave a variance at 0 or below, and the unit form divides by it.
  for (std::size_t i = 0; i < size(); ++i)
    tuned_variances_[i] = std::max((*covariance_)(x_.row(i), x_.row(i)), 1e-200);
  for (std::size_t run = 0; run < runs.rows(); ++run) add_run(runs.row(run));
}

void Sites::add_run(Values run) {
  if (!covariance_) return;
  Vector covariances(size());
  for (std::size_t i = 0; i < size(); ++i) covariances[i] = (*covariance_)(x_.row(i), run);
  tuned_.add_row(covariances);
}

Sites Sites::with_runs(std::span<const std::size_t> runs) const {
  Sites sites = *this;
  if (covariance_) sites.tuned_ = tuned_.select_rows(runs);
  return sites;
}

}  // namespace tanml::kernels::detail
