#pragma once

#include <optional>

#include "numerics/local_search.hpp"
#include "optimizer/search/acquisition.hpp"
#include "optimizer/search/success_chance.hpp"
#include "tanml/autodiff/random.hpp"

namespace tanml::kernels::detail {

/// Where a search looks first: every point of a small space, or else random ones.
Matrix candidate_points(const Space& space, std::uint64_t seed);

/// Chooses points of the box one after another, taking each to be under way.
class Search {
 public:
  /// The runs of `candidates` are the history's successes. Without a surrogate, it tries the `hints`, and
  /// then only spreads the runs out.
  Search(const OptimizerOptions& options, const Space& space, const History& history, const Matrix& hints,
         Sites candidates, std::optional<Surrogate> surrogate);

  void await(const Matrix& points);
  Suggestion next();

 private:
  /// Whether a run there would repeat one.
  bool is_taken(Values point) const { return nearest_distance(point, taken_) < space_.resolution(); }
  std::optional<Vector> check_of_outlier(autodiff::Random& random) const;
  std::optional<Vector> untried(const Matrix& points) const;
  Vector spread_out(autodiff::Random& random) const;
  Vector worth(const Sites& sites) const;
  /// Its value is the log of its worth, which is nearer to the quadratic that a climb takes it for.
  Peak best_of(const Sites& sites) const;
  Peak improved(Peak peak, double first_step) const;
  std::optional<Vector> most_promising(autodiff::Random& random) const;

  const OptimizerOptions& options_;
  const Space& space_;
  const History& history_;
  const Matrix& hints_;
  Sites candidates_;
  std::optional<Surrogate> surrogate_;
  SuccessChance success_chance_;
  /// The loss to improve on.
  double best_;
  Matrix pending_;
  Matrix taken_;
};

}  // namespace tanml::kernels::detail
