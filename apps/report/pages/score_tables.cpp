#include "report/pages/score_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace tanml::apps::report {
namespace {

template <auto Field>
std::optional<double> field(const meta::Score& score) {
  return score.*Field;
}

using meta::Score;
constexpr Measure rmse{"RMSE", "rmse", field<&Score::rmse>,
                       "the root of the mean squared error, in the target's units."};
constexpr Measure mae{"MAE", "mae", field<&Score::mae>, "the mean size of an error."};
constexpr Measure nmse{"NMSE", "nmse", field<&Score::nmse>, "the squared error over the squared target."};
constexpr Measure mase{
    "MASE", "mase", field<&Score::mase>,
    "the size of an error over the task's usual change across a season, or across a row if it has none."};
constexpr Measure bias{"bias", "bias", field<&Score::bias>,
                       "the mean of the prediction less the true value."};
constexpr Measure pinball{"pinball", "pinball", field<&Score::pinball>,
                          "the mean loss of the quantiles. Lower is better."};
constexpr Measure coverage{"coverage", "coverage", field<&Score::coverage>,
                           "the share of rows within their 90 % interval."};
constexpr Measure accuracy{"accuracy", "accuracy", field<&Score::accuracy>,
                           "the share of rows whose own class was the likeliest."};
constexpr Measure brier{"Brier", "brier", field<&Score::nmse>,
                        "the squared error of the probabilities. Lower is better."};
constexpr Measure log_loss{"log loss", "log_loss", field<&Score::log_loss>,
                           "the mean of -log p for the true class. Lower is better."};
constexpr Measure auc{"AUC", "auc", field<&Score::auc>,
                      "how often a row of a class is ranked above one that is not. Chance gives 0.5."};

TextRow headings(const std::string& first, const std::vector<Measure>& measures) {
  TextRow row{first};
  for (const Measure& measure : measures) row.emplace_back(measure.heading);
  return row;
}

TextRow score_row(const std::string& name, const Score& score, const std::vector<Measure>& measures) {
  TextRow row{name};
  for (const Measure& measure : measures) row.push_back(cell(measure.of(score)));
  return row;
}

const meta::BaselineScore* find_baseline(const meta::Scores& scores, const std::string& name) {
  const auto found = std::ranges::find(scores.baselines, name, &meta::BaselineScore::name);
  return found == scores.baselines.end() ? nullptr : &*found;
}

}  // namespace

std::string cell(const std::optional<double>& number) {
  if (!number || std::isnan(*number)) return "-";
  const double size = std::abs(*number);
  return size >= 999.95 && size < 1e9 ? fmt::format("{:.0f}", *number) : fmt::format("{:#.4g}", *number);
}

std::vector<Measure> measures_of(const meta::Evaluation& evaluation) {
  if (evaluation.overall.model.accuracy) return {accuracy, brier, log_loss, auc};
  if (is_backtest(evaluation)) return {rmse, mae, mase, bias, pinball, coverage};
  return {rmse, mae, nmse, coverage};
}

Measure main_error(const meta::Evaluation& evaluation) {
  return evaluation.overall.model.accuracy ? brier : rmse;
}

Measure ranking_error(const meta::Evaluation& evaluation) {
  if (evaluation.overall.model.accuracy) return brier;
  return is_backtest(evaluation) && evaluation.overall.model.mase ? mase : nmse;
}

std::vector<TextRow> overall_rows(const meta::Evaluation& evaluation) {
  const std::vector<Measure> measures = measures_of(evaluation);
  std::vector<TextRow> rows{headings(evaluation.target, measures),
                            score_row("model", evaluation.overall.model, measures)};
  rows[0].emplace_back("ratio");
  for (const meta::BaselineScore& baseline : evaluation.overall.baselines)
    rows.emplace_back(score_row(baseline.name, baseline.score, measures)).push_back(cell(baseline.ratio));
  return rows;
}

std::vector<TextRow> task_rows(const meta::Evaluation& evaluation, std::span<const meta::TaskScores> tasks) {
  const std::vector<Measure> measures = measures_of(evaluation);
  std::vector<TextRow> rows{headings("task", measures)};
  for (const meta::BaselineScore& baseline : evaluation.overall.baselines)
    rows[0].push_back("/ " + baseline.name);
  for (const meta::TaskScores& task : tasks) {
    TextRow& row = rows.emplace_back(score_row(task.name, task.scores.model, measures));
    for (const meta::BaselineScore& baseline : evaluation.overall.baselines) {
      const meta::BaselineScore* own = find_baseline(task.scores, baseline.name);
      row.push_back(cell(own != nullptr ? own->ratio : std::nullopt));
    }
  }
  return rows;
}

std::vector<TextRow> step_rows(const meta::Evaluation& evaluation, std::span<const meta::ScoresAt> steps,
                               const std::string& heading) {
  constexpr std::size_t most_rows = 31;
  const std::vector<Measure> measures = measures_of(evaluation);
  const Measure error = main_error(evaluation);
  std::vector<TextRow> rows{headings(heading, measures)};
  rows[0].insert(rows[0].end(), {"best baseline", fmt::format("its {}", error.heading)});
  const std::size_t count = std::min(steps.size(), most_rows);
  for (std::size_t i = 0; i < count; ++i) {
    const auto& [at, scores] = steps[count > 1 ? i * (steps.size() - 1) / (count - 1) : 0];
    TextRow& row = rows.emplace_back(score_row(fmt::to_string(at), scores.model, measures));
    const auto best =
        std::ranges::min_element(scores.baselines, {}, [](const auto& own) { return own.score.rmse; });
    if (best != scores.baselines.end()) row.insert(row.end(), {best->name, cell(error.of(best->score))});
  }
  return rows;
}

std::vector<TextRow> known_rows(const meta::Evaluation& evaluation) {
  const Measure error = main_error(evaluation);
  const std::vector<meta::BaselineScore>& baselines = evaluation.by_known.back().scores.baselines;
  const bool covers = evaluation.overall.model.coverage.has_value();
  std::vector<TextRow> rows{{"known", "model"}};
  if (covers) rows[0].emplace_back("its coverage");
  for (const meta::BaselineScore& baseline : baselines) rows[0].push_back(baseline.name);
  for (const auto& [known, scores] : evaluation.by_known) {
    TextRow& row = rows.emplace_back(TextRow{fmt::to_string(known), cell(error.of(scores.model))});
    if (covers) row.push_back(cell(scores.model.coverage));
    for (const meta::BaselineScore& baseline : baselines) {
      const meta::BaselineScore* own = find_baseline(scores, baseline.name);
      row.push_back(cell(own != nullptr ? error.of(own->score) : std::nullopt));
    }
  }
  return rows;
}

std::vector<std::string> better_baselines(const meta::Scores& scores) {
  std::vector<std::string> names;
  for (const meta::BaselineScore& baseline : scores.baselines) {
    if (baseline.score.rmse < scores.model.rmse) names.push_back(baseline.name);
  }
  return names;
}

std::string verdict(const meta::Scores& scores) {
  const std::vector<std::string> better = better_baselines(scores);
  return better.empty() ? "No baseline beats the model."
                        : fmt::format("The model is beaten by {}.", fmt::join(better, ", "));
}

std::vector<TextRow> effect_rows(const meta::Explanation& explanation, std::span<const std::string> classes) {
  const std::string of = classes.empty() ? "prediction" : fmt::format("P({})", classes.back());
  std::vector<TextRow> rows{
      {"feature", "known rows", "importance", "lowest " + of, "at", "highest " + of, "at"}};
  for (const meta::Effect& effect : explanation.effects) {
    const std::vector<double>& means = effect.means.back();
    const auto [low, high] = std::ranges::minmax_element(means);
    rows.push_back({effect.label, effect.without_rows ? "none" : "the task's", cell(effect.importance),
                    cell(*low), effect.values[low - means.begin()], cell(*high),
                    effect.values[high - means.begin()]});
  }
  return rows;
}

std::vector<TextRow> outlier_rows(const meta::Explanation& explanation) {
  std::vector<meta::TaskExplanation> tasks = explanation.tasks;
  std::ranges::stable_sort(tasks, std::greater(), &meta::TaskExplanation::outlier_score);
  std::vector<TextRow> rows{
      {"task", "nearest training tasks (distance)", "rows", "outlier score", "percentile"}};
  for (const meta::TaskExplanation& task : tasks) {
    std::vector<std::string> nearest;
    for (const meta::Neighbour& neighbour : task.nearest)
      nearest.push_back(fmt::format("{} ({:.3g})", neighbour.name, neighbour.distance));
    rows.push_back({task.name, fmt::to_string(fmt::join(nearest, ", ")), fmt::to_string(task.rows),
                    fmt::format("{:.2f}", task.outlier_score), fmt::format("{:.0f}", task.percentile)});
  }
  return rows;
}

}  // namespace tanml::apps::report
