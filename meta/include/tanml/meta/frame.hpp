// Tables that are in memory already, as typed columns: what a data frame holds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tanml/meta/forecast.hpp"
#include "tanml/meta/table.hpp"

namespace tanml::meta {

struct FrameColumn {
  std::string name;
  /// `category` stands for any text, which may still turn out to be numbers or dates.
  ColumnKind kind = ColumnKind::number;
  /// Numbers, seconds since the start of 1970 in UTC, or places among `texts`. NaN is missing.
  std::vector<double> values{};
  std::vector<std::string> texts{};
  /// For dates: the seconds by which each row's clock is ahead of UTC. It may be left empty.
  std::vector<std::int32_t> zones{};
  /// For a column that is none of these: its type, for the error if it is used. It then needs no values.
  std::string unreadable{};
};

struct DataFrame {
  /// What messages call it. They count its rows from 1.
  std::string source = "frame";
  std::vector<FrameColumn> columns{};
};

/// What Table::read gives for a file with these cells. The table keeps no text of the columns that it does
/// not use.
Table read_frame(const DataFrame& frame, const Columns& columns, const ReadOptions& options = {});

/// The rows that Table::write_predictions or Table::write_fitted would write.
struct PredictedFrame {
  /// For each, the row of the frame that it came from, counted from 0. A row that Table::continued has made
  /// names one of its task.
  std::vector<std::size_t> sources{};
  /// The names of the columns that say whose a row is.
  std::vector<std::string> task_columns{};
  /// The features and the targets, in the frame's order.
  std::vector<FrameColumn> cells{};
  /// The prediction, and the columns that go with it.
  std::vector<FrameColumn> added{};
};

/// For a table that came from read_frame.
PredictedFrame predicted_frame(const Table& table, std::span<const TargetPrediction> predictions,
                               PredictedRows rows = PredictedRows::open);

}  // namespace tanml::meta
