// A category with too many levels for an input each becomes one input: its level's effect on the target.
#pragma once

#include <span>

#include "data/statistics.hpp"
#include "table/table_data.hpp"

namespace tanml::meta::detail {

/// Random effects crossed with the tasks' own, each shrunk to 0 as far as its rows are few.
struct LevelEffects {
  Numbers of_levels;
  /// For each row, its level's effect as the other tasks show it. Training takes these: an effect that held
  /// the row's own target would earn far too much trust.
  Numbers of_rows;

  /// NaN is a missing level or target.
  static LevelEffects fit(const Column& column, std::span<const double> target, const TableData& table);
};

}  // namespace tanml::meta::detail
