// Forecasting every task of a table, and judging that by how it would have done in the past.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "tanml/meta/model.hpp"

namespace tanml::meta {

struct BacktestOptions {
  /// The rows that are predicted at each origin. Rows of one task and one time count as one.
  std::size_t horizon = 0;
  /// They lie a horizon apart, and the last a horizon before each task's end. Left unset, 3, or as many as
  /// fit.
  std::optional<std::size_t> origins{};
  /// For the pinball loss and the calibration. Left empty, 0.05, 0.1, 0.2, ..., 0.9 and 0.95.
  std::vector<double> quantiles{};
  /// The features that would not be known ahead. They are hidden with the targets.
  std::vector<std::string> unknown{};

  static constexpr std::size_t most_origins = 100;
};

/// At each origin, trains a model on the rows before it and predicts the next ones. There is an evaluation
/// for each target. The progress callback sees all the runs as one.
std::vector<Evaluation> backtest(const Table& table, const BacktestOptions& options,
                                 const Settings& settings = {}, const RunOptions& run = {});

struct ForecastOptions {
  /// The steps to predict, as Table::continued makes them.
  std::size_t horizon = 0;
  /// These two are the back-test's, which 0 origins leave out. It also hides each feature that the rows to
  /// come lack.
  std::optional<std::size_t> origins{};
  std::vector<std::string> unknown{};
  PredictOptions predict{};
};

struct JudgedForecast {
  /// Trained on the whole table.
  Model model;
  /// Its open rows are those to come: `rows.write_predictions(out, predictions)` prints the forecast.
  Table rows;
  std::vector<TargetPrediction> predictions;
  /// Empty, with a note, if the tasks are too short for a back-test.
  std::vector<Evaluation> backtests{};
};

/// Trains, predicts and back-tests. Only the training on the whole table keeps checkpoints.
JudgedForecast forecast(const Table& table, const ForecastOptions& options, const Settings& settings = {},
                        const RunOptions& run = {});

/// Whether a prediction came from Model::predict or from Model::fitted.
enum class PredictedRows { open, known };

/// One for each task of the table.
std::vector<Trace> traces(const Table& table, const TargetPrediction& prediction,
                          PredictedRows rows = PredictedRows::open);

}  // namespace tanml::meta
