// Bayesian optimisation of an expensive function of numbers and choices, guided by earlier experiments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tanml/kernels/gaussian_process.hpp"
#include "tanml/kernels/m_kernel.hpp"

namespace tanml::kernels {

/// Both ends are allowed.
struct Bound {
  double low = 0;
  double high = 1;
};

enum class SettingKind {
  continuous,
  integer,
  logarithmic,  ///< Above 0, and searched by its ratios.
  categorical,  ///< The whole numbers within the bound name options, which have no order.
};

/// Values of a related function, on any scale. The first run takes their direction for the objective's; the
/// results soon tell if it is the opposite.
struct AuxiliaryData {
  /// A row for each value, in the bounds' units.
  Tensor x{};
  std::vector<double> y{};
};

enum class Acquisition { expected_improvement, upper_confidence_bound };

enum class CovarianceChoice {
  weighed,  ///< The plain one and those of the auxiliary data, each as far as the runs bear it out.
  plain,    ///< The squared exponential.
  tuned,    ///< The squared exponential, re-weighted by a machine trained on one earlier experiment.
};

struct OptimizerOptions {
  std::vector<Bound> bounds;
  bool maximize = false;
  /// One earlier experiment. It counts as the first of `experiments`.
  std::optional<AuxiliaryData> auxiliary{};
  /// Without auxiliary data, or if it is flat, the covariance is plain whatever this says.
  CovarianceChoice covariance = CovarianceChoice::weighed;
  /// Whether `weighed` also considers that the objective follows the machine's prediction, at any scale. The
  /// tuned covariance keeps only the sizes of the machine's weights; this keeps their relative signs too.
  /// Several experiments need it.
  bool trend = true;
  Acquisition acquisition = Acquisition::expected_improvement;
  /// How many standard deviations the confidence bound lies from the mean.
  double kappa = 2;
  std::uint64_t seed = 0;
  /// One for each bound. Left empty, all are continuous.
  std::vector<SettingKind> kinds{};
  /// Earlier experiments. Several are taken to have the objective's direction, until the runs say otherwise.
  std::vector<AuxiliaryData> experiments{};
  /// For learning from several experiments; 0 uses every core. The count never changes a result.
  std::size_t threads = 0;
};

/// What was learned from the auxiliary data.
struct Tuning {
  /// The values are constant, or the machine predicts them hardly better than their mean does.
  bool flat = true;
  /// The share of their variance that the machine predicts, each point being left out in turn.
  double explained = 0;
};

struct Suggestion {
  std::vector<double> point;
  /// Whether it only spreads the runs out: they are too few, gave one value, or leave nothing to gain.
  bool exploratory = false;
  /// The posterior probability of the covariances that use the auxiliary data.
  double tuned_weight = 0;
};

/// What became of an earlier experiment.
struct ExperimentReview {
  Tuning tuning{};
  /// The posterior probability that the objective follows it. What the weights leave of 1 is for none.
  double weight = 0;
  /// Whether, among several, the objective more likely follows it upside down.
  bool reversed = false;
  /// Its rows that were left out, since their values are out of all proportion to the rest.
  std::vector<std::size_t> outliers{};
};

/// What the optimiser makes of the finished runs, which are numbered as they were told.
struct Review {
  /// Among those that are believed, and that lie within the bounds if any does.
  std::optional<std::size_t> best{};
  /// Their values are out of all proportion to the rest, so they are taken for failures.
  std::vector<std::size_t> outliers{};
  /// Those that would be the best. Within the bounds, each is checked by a run beside it, which may bear it
  /// out.
  std::vector<std::size_t> too_good{};
  /// Whether the results are many and different enough to model.
  bool enough_runs = false;
  /// Whether they are modelled on a log scale, since the worst would dwarf the rest.
  bool logarithmic = false;
  /// One for each, unless the covariance is plain.
  std::vector<ExperimentReview> experiments{};
};

class Optimizer {
 public:
  static constexpr std::size_t max_dimensions = 20;
  /// The size of an integer setting's ends.
  static constexpr double max_integer = 1e12;
  /// Of all categorical settings together.
  static constexpr std::size_t max_options = 200;
  static constexpr std::size_t max_runs = 1000;
  static constexpr std::size_t max_batch = 100;
  static constexpr std::size_t max_experiments = 200;
  /// In each experiment.
  static constexpr std::size_t max_auxiliary_points = 500;

  /// Throws, before any work, for options that are out of range, such as reversed bounds.
  explicit Optimizer(const OptimizerOptions& options);
  Optimizer(Optimizer&&) noexcept;
  Optimizer& operator=(Optimizer&&) noexcept;
  ~Optimizer();

  /// Empty unless the options have auxiliary data and a covariance that uses it. Several experiments are flat
  /// if all are, and explain their mean.
  std::optional<Tuning> tuning() const;

  /// Records a run, which ends one under way at or just beside its point. A value that is not finite marks
  /// one that failed: the search keeps away from there. A point may be repeated, or lie outside the bounds.
  void tell(std::span<const double> point, double value);
  /// Records a run that is under way. The search goes on as if it had given what is expected of it.
  void tell_pending(std::span<const double> point);

  /// The point to try next. It depends only on the options and on the runs told so far. It repeats none of
  /// them while the settings allow another, unless to check an outlier.
  Suggestion ask() const;
  /// Different points to try side by side: each is what `ask` would give with those before it under way.
  /// Throws if the settings allow too few.
  std::vector<Suggestion> ask_batch(std::size_t count) const;

  Review review() const;
  /// The objective at each row, without its noise. Empty if the runs are too few or too alike to go by.
  std::vector<Normal> predict(const Tensor& points) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tanml::kernels
