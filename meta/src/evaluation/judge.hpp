#pragma once

#include <functional>

#include "evaluation/baselines.hpp"
#include "evaluation/scores.hpp"

namespace tanml::meta::detail {

/// The quantiles that are scored unless others are asked for.
inline constexpr std::array usual_quantiles{0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95};

/// Whether cadence_of looks at the tasks, and so needs all of them at once.
bool finds_cadence_in_table(const ModelData& model);

/// The step and the season that a model found, or else those of the splits' support rows.
Cadence cadence_of(const ModelData& model, std::size_t target, const TaskData& data,
                   std::span<const Split> splits);

/// Has a model and its baselines predict the same rows.
struct Judge {
  const ModelData& model;
  std::size_t target;
  /// `data` was made from it.
  const TableData& table;
  const TaskData& data;
  const RunOptions& run;
  std::vector<double> quantiles{};
  /// Whether to score rough intervals too, and the last season even if there is none.
  bool backtest = false;
  /// The true value of each row, if `data` hides some.
  const TaskData* truth = &data;

  /// Each split's rows are in time order, if there is one.
  ScreenNotes judge(std::vector<Split> splits, const Cadence& cadence,
                    const std::function<void(const Split&, const Outcome&)>& take) const;
};

}  // namespace tanml::meta::detail
