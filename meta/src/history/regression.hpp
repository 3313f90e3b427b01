// From a descriptor z to the weights of the terms: θ = θ₀ + W M z + Σⱼ ψⱼ k(M z, lⱼ), with a Gaussian kernel
// k, a learned metric M and landmarks lⱼ. The linear part is Generalized Meta-SGD, and the kernel part is
// TANML.
#pragma once

#include <cstdint>

#include "history/descriptor.hpp"
#include "table/phase.hpp"
#include "tanml/autodiff/plan.hpp"

namespace tanml::meta::detail {

/// A predictive distribution in four numbers.
struct Spread {
  double mean = 0;
  double median = 0;
  /// The distances from the median to the 5th and the 95th percentile.
  double below = 0;
  double above = 0;
};

/// The 95th percentile of the standard normal distribution.
inline constexpr double normal_95th = 1.645;

inline constexpr std::string_view history_phase = "fitting the history";

/// An example to learn from.
struct Lesson {
  Example example;
  double target = 0;
  double weight = 1;
  /// The member that does not learn from it.
  std::size_t fold = 0;
};

struct RegressionOptions {
  std::size_t members = 0;
  /// That the lessons come from.
  std::size_t tasks = 0;
  bool logarithmic = false;
  bool kernel = true;
  bool sparse = false;
  std::size_t most_steps = 0;
  std::uint64_t seed = 0;
  autodiff::Device device{};
  PhaseCallback phase{};
};

struct Regression {
  /// These standardise the descriptor, the terms and the error.
  Numbers centres{};
  Numbers factors{};
  Numbers term_factors{};
  double unit = 1;

  /// The columns of M, and the number of landmarks.
  std::size_t dimensions = 0;
  std::size_t landmarks = 0;
  /// For each member, weights of the terms that hold for any descriptor, and the parameters of θ end to end.
  std::vector<Numbers> bases{};
  std::vector<Numbers> weights{};

  /// Each member learns from all folds but its own, which says when to stop. The lessons come fold by fold.
  static Regression fit(std::span<const Lesson> lessons, const RegressionOptions& options);

  /// Throws unless the fields agree with each other.
  void check() const;
  Regression member(std::size_t index) const;
};

/// Gives the mean of what a regression's members say, on the scale of its view. The `mean` of a Spread is the
/// value that the view restores to the target's mean.
class Regressor {
 public:
  Regressor(const Regression& regression, const autodiff::Device& device);

  void add(const Example& example);
  /// For each example since the last call.
  std::vector<Spread> results();

 private:
  void run_batch();

  const Regression& regression_;
  Numbers base_;
  autodiff::CompiledFunction outputs_;
  std::size_t largest_batch_;
  /// The descriptors and the terms of a batch, and the centre and the unit of each that is in it so far.
  std::vector<Tensor> inputs_;
  std::vector<std::pair<double, double>> waiting_;
  std::vector<Spread> spreads_;
};

}  // namespace tanml::meta::detail
