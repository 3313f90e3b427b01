#pragma once

#include "experiments/points.hpp"

namespace tanml::apps::experiments {

/// Predictions along a line, for a test task with one input, or else at its query points.
struct SampleFit {
  Numbers x;
  Numbers mean;
  Numbers lower;
  Numbers upper;
};

/// What a report shows of a run beside its score.
struct Details {
  Numbers curve_iterations;
  Numbers curve_scores;
  /// On the first of the probes, if there are any.
  Numbers probe_curve_scores;
  /// For the first few test tasks. With several inputs, x is the true target.
  std::vector<SampleFit> fits;
  /// A square matrix, row by row, or empty.
  Numbers similarity;
};

/// What came of one run of a method.
struct Outcome {
  /// Empty if the run diverged.
  std::optional<double> score{};
  /// For an accuracy: half the width of its 95 % interval over the test tasks.
  std::optional<double> margin{};
  /// The share of the test points within their 90 % intervals, if there are any.
  std::optional<double> coverage{};
  /// The score on each of the draw's probes.
  Numbers probes{};
  double seconds = 0;
  Details details{};
};

struct Attempt {
  Metric metric = Metric::nmse;
  std::size_t iterations = 0;
  std::uint64_t seed = 0;
  bool detailed = false;
  autodiff::Device device{};
  /// Receives the share of the run that is done.
  std::function<void(double)> progress = [](double) {};
};

/// Fits the method, and scores it on the test tasks.
Outcome attempt_method(const Method& method, const Draw& tasks, const Attempt& attempt);

}  // namespace tanml::apps::experiments
