#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "optimizer/surrogate/hypothesis.hpp"

namespace tanml::kernels::detail {

/// What one Gaussian process expects at some sites.
struct Forecast {
  /// The forecasts' weights add up to 1.
  double weight = 0;
  Vector means;
  Vector deviations;
  /// The least that it expects of a run under way, or infinity.
  double best_pending = HUGE_VAL;
};

using Forecasts = std::vector<Forecast>;

/// The mean and the deviation of their mixture.
Forecast pooled(const Forecasts& forecasts);

/// What the runs say of the objective: a few Gaussian processes, drawn from a grid of them in proportion to
/// their evidence. With a handful of runs, the single most likely one is far too sure of itself.
class Surrogate {
 public:
  /// `auxiliary` must outlive it.
  Surrogate(const Space& space, const History& history, const Auxiliary& auxiliary,
            const std::vector<Blend>& blends);

  /// Takes each of these runs to give what is expected of it, which lowers only the deviations.
  void await(const Matrix& pending);

  /// Points, made ready for a forecast. Their runs are the successes and then those awaited.
  Sites sites(Matrix points) const { return {std::move(points), runs_.x(), auxiliary_}; }
  Forecasts forecast(const Sites& sites) const;

  /// The posterior probability of the blends that are not plain.
  double tuned_weight() const { return tuned_weight_; }
  /// For each trend of a population: that of the objective's following it as it is, and upside down.
  const Vector& upright_weights() const { return upright_weights_; }
  const Vector& reversed_weights() const { return reversed_weights_; }

 private:
  /// A centre under a hypothesis, given the runs.
  struct Fit {
    Centre centre;
    double amplitude = 0;
    /// The log of its posterior probability, up to a constant.
    double log_weight = 0;
  };

  /// One that was drawn.
  struct Process {
    Fit fit;
    double weight = 0;
    /// Of the successes' covariances in its mean.
    Vector coefficients;
    double best_pending = HUGE_VAL;
  };

  /// The processes of a hypothesis share its variances, which are the dear part of a forecast.
  struct Member {
    Hypothesis hypothesis;
    Cholesky cholesky;
    std::vector<Process> processes;
  };

  std::optional<Cholesky> factorised(Matrix covariances, double noise) const;
  std::vector<Fit> fit_centres(const Cholesky& cholesky, const Blend& blend, double log_prior) const;
  void draw_members(const std::vector<Hypothesis>& hypotheses, const std::vector<std::vector<Fit>>& fits);
  void add_member(const Hypothesis& hypothesis, const std::vector<Fit>& fits, const Vector& weights,
                  double share);

  /// Null once it is known that no member needs it.
  const Auxiliary* auxiliary_;
  Sites runs_;
  Vector y_;
  /// Like `y_`, each trend is taken less its mean over the successes. It has a row of values there.
  Vector trend_means_;
  Matrix centred_trends_;

  std::vector<Member> members_;
  double tuned_weight_ = 0;
  Vector upright_weights_;
  Vector reversed_weights_;
};

}  // namespace tanml::kernels::detail
