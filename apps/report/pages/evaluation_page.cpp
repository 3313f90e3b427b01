#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/pages/score_tables.hpp"
#include "report/pages/sections.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::apps::report {
namespace {

const meta::BaselineScore& best_baseline(const meta::Scores& scores) {
  return *std::ranges::min_element(scores.baselines, {},
                                   [](const auto& baseline) { return baseline.score.rmse; });
}

/// The model beside its three closest rivals: a poor baseline would only stretch the axis.
LinePlot error_plot(const meta::Evaluation& evaluation, std::span<const meta::ScoresAt> steps,
                    const std::string& label) {
  const Measure error = main_error(evaluation);
  std::vector<meta::BaselineScore> rivals = evaluation.overall.baselines;
  std::ranges::stable_sort(rivals, {}, [](const auto& baseline) { return baseline.score.rmse; });
  rivals.resize(std::min<std::size_t>(rivals.size(), 3));
  LinePlot plot{"Error",
                {.label = label, .ticks = Ticks::whole_numbers},
                {.label = error.heading, .low = 0},
                {{.name = "model"}}};
  for (const meta::BaselineScore& rival : rivals)
    plot.series.push_back({.name = rival.name, .mark = Mark::dashed});
  for (const auto& [at, scores] : steps) {
    for (Series& series : plot.series) {
      const auto rival = std::ranges::find(scores.baselines, series.name, &meta::BaselineScore::name);
      const bool is_model = &series == plot.series.data();
      if (!is_model && rival == scores.baselines.end()) continue;
      series.x.push_back(static_cast<double>(at));
      series.y.push_back(error.of(is_model ? scores.model : rival->score).value_or(NAN));
    }
  }
  return plot;
}

Figure step_figure(const meta::Evaluation& evaluation, std::span<const meta::ScoresAt> steps,
                   const std::string& label) {
  Figure figure{{error_plot(evaluation, steps, label)}, 2};
  if (!evaluation.overall.model.coverage) return figure;
  Series held{.name = "model"};
  for (const auto& [at, scores] : steps) {
    held.x.push_back(static_cast<double>(at));
    held.y.push_back(100 * scores.model.coverage.value_or(NAN));
  }
  const Series aim{.x = {held.x.front(), held.x.back()}, .y = {90, 90}, .mark = Mark::dashed};
  figure.plots.emplace_back(LinePlot{"Within the 90 % interval",
                                     {.label = label, .ticks = Ticks::whole_numbers},
                                     {.label = "% of rows", .low = 0, .high = 101},
                                     {aim, held}});
  return figure;
}

void add_calibration(Page& page, const meta::Evaluation& evaluation) {
  if (evaluation.calibration.empty()) return;
  const bool classes = evaluation.overall.model.accuracy.has_value();
  Series points{.mark = Mark::points, .colour = model_colour};
  for (const auto& [expected, observed] : evaluation.calibration) {
    points.x.push_back(100 * expected);
    points.y.push_back(100 * observed);
  }
  const Series diagonal{.x = {0, 100}, .y = {0, 100}, .mark = Mark::dashed};
  page.subheading(classes ? "Can the probabilities be trusted?" : "Can the intervals be trusted?");
  page.figure(
      {{LinePlot{"",
                 {.label = classes ? "predicted probability, %" : "quantile, %", .low = 0, .high = 100},
                 {.label = classes ? "came true, %" : "values below it, %", .low = 0, .high = 100},
                 {diagonal, points}}}},
      "Calibration. If the model is as sure as it should be, the points lie on the diagonal.");
}

void add_tasks(Page& page, const meta::Table& table, const meta::Evaluation& evaluation) {
  const Measure error = ranking_error(evaluation);
  std::vector<const meta::TaskScores*> tasks;
  std::vector<double> errors;
  for (const meta::TaskScores& task : evaluation.tasks) {
    const std::optional<double> own = error.of(task.scores.model);
    if (task.trace.x.empty() || !own) continue;
    tasks.push_back(&task);
    errors.push_back(*own);
  }
  if (tasks.empty()) return;
  std::vector<Pick> picks = pick_by(errors, 2, {"Typical", "Best", "Worst"});
  std::vector<meta::Trace> traces;
  std::vector<meta::TaskScores> scores;
  for (Pick& pick : picks) {
    traces.push_back(scores.emplace_back(*tasks[pick.place]).trace);
    pick.place = traces.size() - 1;
  }
  const TracePlotter plotter{table, evaluation.target};
  page.subheading("Typical, best and worst tasks");
  page.figure(
      plotter.figure(traces, picks),
      fmt::format("The model had not seen the rows that it predicts here. Tasks are ranked by their {}. {}",
                  error.heading, plotter.caption(traces.front())));
  std::vector<TextRow> rows = task_rows(evaluation, scores);
  for (TextRow& row : rows) row.resize(1 + measures_of(evaluation).size());
  page.table(rows);
}

}  // namespace

std::string summary_of(const meta::Evaluation& evaluation) {
  const meta::Scores& scores = evaluation.overall;
  const std::string tasks = meta::counted(evaluation.tasks.size(), "task");
  std::string text = is_backtest(evaluation)
                         ? fmt::format(
                               "In a back-test, the model was trained afresh at {} in the past, and forecast "
                               "the next {} of {}.",
                               meta::counted(evaluation.by_origin.size(), "point"),
                               meta::counted(evaluation.by_horizon.back().at, "step"), tasks)
                         : fmt::format("The model saw half the rows of {}, and predicted the other {}.",
                                       tasks, scores.query_rows);
  text += scores.model.accuracy ? fmt::format(" It chose the right class for {:.0f} % of the rows.",
                                              100 * *scores.model.accuracy)
                                : fmt::format(" It was off by {} on average.", cell(scores.model.mae));
  if (scores.model.coverage)
    text += fmt::format(" Its 90 % intervals held {:.0f} % of the values.", 100 * *scores.model.coverage);
  if (scores.baselines.empty()) return text;
  const Measure error = main_error(evaluation);
  const meta::BaselineScore& best = best_baseline(scores);
  return text + fmt::format(" Its {} was {}, and that of the best simpler method, {}, was {}. {}",
                            error.heading, cell(error.of(scores.model)), best.name,
                            cell(error.of(best.score)), verdict(scores));
}

void add_evaluation(Page& page, const meta::Table& table, const meta::Evaluation& evaluation) {
  add_tasks(page, table, evaluation);
  page.subheading("Beside simpler methods");
  page.table(overall_rows(evaluation));
  std::vector<std::string> meanings;
  for (const Measure& measure : measures_of(evaluation))
    meanings.push_back(fmt::format("{}: {}", measure.heading, measure.meaning));
  meanings.emplace_back(
      "ratio: the model's squared error over the baseline's. Below 1, the model is better.");
  page.list(meanings);
  if (!evaluation.by_known.empty()) {
    page.subheading("What each further row is worth");
    page.figure(step_figure(evaluation, evaluation.by_known, "known rows of the task"),
                "Every count is scored on the same later rows.");
    page.table(known_rows(evaluation));
  }
  if (is_backtest(evaluation)) {
    page.subheading("By how far ahead");
    if (evaluation.by_horizon.size() > 1)
      page.figure(step_figure(evaluation, evaluation.by_horizon, "steps ahead"));
    page.table(step_rows(evaluation, evaluation.by_horizon, "steps ahead"));
    page.table(step_rows(evaluation, evaluation.by_origin, "origin, earliest first"));
  }
  add_calibration(page, evaluation);
}

}  // namespace tanml::apps::report

std::string tanml::report::evaluation_page(const meta::Table& table,
                                           std::span<const meta::Evaluation> evaluations,
                                           const Context& context) {
  using namespace apps::report;
  Page page = start_page(std::ranges::any_of(evaluations, is_backtest) ? "Back-test" : "Evaluation", context);
  for (const meta::Evaluation& evaluation : evaluations) {
    page.heading(evaluation.target);
    page.paragraph(summary_of(evaluation));
    add_evaluation(page, table, evaluation);
  }
  return finish_page(std::move(page), context);
}
