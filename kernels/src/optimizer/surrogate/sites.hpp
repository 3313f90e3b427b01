#pragma once

#include <span>

#include "optimizer/priors/auxiliary.hpp"

namespace tanml::kernels::detail {

/// Points, with the earlier experiments' trends there and their tuned covariances with the runs. Each of
/// those is a sum over auxiliary points, or all pairs of them, so it is computed once for all hypotheses.
class Sites {
 public:
  /// `auxiliary` is null for a plain search, and must else outlive the sites.
  Sites(Matrix x, const Matrix& runs, const Auxiliary* auxiliary);

  void add_run(Values run);
  /// The same points, as if only these runs had been added.
  Sites with_runs(std::span<const std::size_t> runs) const;

  const Matrix& x() const { return x_; }
  std::size_t size() const { return x_.rows(); }
  double tuned(std::size_t site, std::size_t run) const { return tuned_(run, site); }
  const Vector& tuned_variances() const { return tuned_variances_; }
  /// A row for each site, and a column for each useful experiment.
  const Matrix& trends() const { return trends_; }

 private:
  Matrix x_;
  const TunedCovariance* covariance_ = nullptr;
  Matrix tuned_;
  Vector tuned_variances_;
  Matrix trends_;
};

}  // namespace tanml::kernels::detail
