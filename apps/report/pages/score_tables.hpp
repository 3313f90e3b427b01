// Scores and effects as rows of text, for a page or a terminal.
#pragma once

#include "common/text_table.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::apps::report {

/// Four digits, or "-".
std::string cell(const std::optional<double>& number);

/// One way to score predictions.
struct Measure {
  const char* heading;
  /// Its name in JSON.
  const char* key;
  std::optional<double> (*of)(const meta::Score&);
  const char* meaning;
};

inline bool is_backtest(const meta::Evaluation& evaluation) { return !evaluation.by_horizon.empty(); }

/// Those that suit the evaluation.
std::vector<Measure> measures_of(const meta::Evaluation& evaluation);
/// The squared error in the form that people know: the RMSE, or for classes the Brier score.
Measure main_error(const meta::Evaluation& evaluation);

/// One that does not grow with a task's size.
Measure ranking_error(const meta::Evaluation& evaluation);

/// The model and then each baseline.
std::vector<TextRow> overall_rows(const meta::Evaluation& evaluation);
std::vector<TextRow> task_rows(const meta::Evaluation& evaluation, std::span<const meta::TaskScores> tasks);
/// The model's scores at each horizon or origin, beside the best baseline's. Of a long list, some.
std::vector<TextRow> step_rows(const meta::Evaluation& evaluation, std::span<const meta::ScoresAt> steps,
                               const std::string& heading);
/// The main error of the model and of each baseline.
std::vector<TextRow> known_rows(const meta::Evaluation& evaluation);

/// The baselines whose squared error is below the model's.
std::vector<std::string> better_baselines(const meta::Scores& scores);
/// A sentence that names them.
std::string verdict(const meta::Scores& scores);

std::vector<TextRow> effect_rows(const meta::Explanation& explanation, std::span<const std::string> classes);
/// The tasks with the highest outlier scores first.
std::vector<TextRow> outlier_rows(const meta::Explanation& explanation);

}  // namespace tanml::apps::report
