// The regression on descriptors of a task's history. docs/recipe.md describes it.
#pragma once

#include "history/regression.hpp"
#include "training/pool.hpp"

namespace tanml::meta::detail {

/// For each query row of some splits, end to end.
using Spreads = std::vector<Spread>;

struct History {
  /// On one scale.
  struct Reading {
    View view;
    Regression regression;
    Pool<Regressor> regressors{};
  };

  Frame frame{};
  /// The target as it is and, if it is never negative, its logarithm.
  std::vector<Reading> readings{};

  /// What a reading predicts, in the table's units. The support rows come in the order in which they became
  /// known, and a row is predicted from those that are no later than itself. `blind` is as in a Cut.
  Spreads predict(std::size_t reading, const TaskData& data, const Scaling& scaling,
                  std::span<const SplitView> splits, const autodiff::Device& device,
                  bool blind = false) const;
};

struct HistoryOptions {
  bool kernel = true;
  /// Whether the target is mostly 0, or else 0 or 1.
  bool sparse = false;
  std::optional<double> period{};
  std::size_t most_steps = 0;
  std::uint64_t seed = 0;
  autodiff::Device device{};
  PhaseCallback phase{};
};

struct HistoryFit {
  /// Some splits of the training tasks, and a history that has not learned from their query rows.
  struct Fold {
    History history;
    std::vector<Split> checks;
  };

  /// It has no readings if there were too few rows.
  History history;
  std::vector<Fold> folds;
};

/// The tasks' support rows are all that is known of them, in order.
HistoryFit fit_history(const TaskData& data, const Scaling& scaling, std::span<const Split> tasks,
                       const HistoryOptions& options);

/// Splits of such tasks, of every size, on which to judge predictions.
std::vector<Split> draw_checks(const TaskData& data, std::span<const Split> tasks, std::uint64_t seed);

}  // namespace tanml::meta::detail
