#pragma once

#include "data/statistics.hpp"
#include "table/table_data.hpp"
#include "tanml/meta/forecast.hpp"

namespace tanml::meta::detail {

/// A back-test's options, checked and completed.
struct BacktestPlan {
  std::size_t horizon = 0;
  /// 0 if the tasks are too short for any.
  std::size_t origins = 0;
  Numbers quantiles{};
  /// The places of the features that are hidden.
  std::vector<std::size_t> unknown{};
};

/// Says what it will take as known. Throws for options that are impossible.
BacktestPlan plan_backtest(const TableData& table, const BacktestOptions& options, const NoteCallback& note);
std::string describe_too_short(const TableData& table, std::size_t horizon, std::size_t origins);

std::vector<Evaluation> run_backtest(const TableData& table, const BacktestPlan& plan,
                                     const Settings& settings, const RunOptions& run);

}  // namespace tanml::meta::detail
