// The pages of predictions, of a forecast with its back-test, and of fitted rows.
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/pages/score_tables.hpp"
#include "report/pages/sections.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::apps::report {
namespace {

/// Sums over the predicted rows of a task.
struct Totals {
  double rows = 0;
  double mean = 0;
  double squared_error = 0;
  double held = 0;

  explicit Totals(const meta::Trace& trace) {
    for (std::size_t i = 0; i < trace.x.size(); ++i) {
      if (std::isnan(trace.mean[i])) continue;
      ++rows;
      mean += trace.mean[i];
      squared_error += std::pow(trace.y[i] - trace.mean[i], 2);
      held += trace.lower[i] <= trace.y[i] && trace.y[i] <= trace.upper[i] ? 1 : 0;
    }
  }
};

std::vector<meta::Trace> predicted_traces(const meta::Table& table, const meta::TargetPrediction& prediction,
                                          meta::PredictedRows rows) {
  std::vector<meta::Trace> all = meta::traces(table, prediction, rows);
  std::erase_if(all, [](const meta::Trace& trace) { return Totals(trace).rows == 0; });
  return all;
}

/// Those that change most come first: a planner will want to look at them.
std::vector<TextRow> change_rows(std::span<const meta::Trace> traces, bool ordered) {
  std::vector<std::pair<double, TextRow>> ranked;
  for (const meta::Trace& trace : traces) {
    const Totals totals(trace);
    std::vector<double> known = trace.y;
    std::erase_if(known, [](double y) { return std::isnan(y); });
    const std::size_t count =
        ordered ? std::min(known.size(), static_cast<std::size_t>(totals.rows)) : known.size();
    double before = count > 0 ? 0 : NAN;
    for (const double y : std::span(known).last(count)) before += y / static_cast<double>(count);
    const double after = totals.mean / totals.rows;
    ranked.emplace_back(count > 0 ? std::abs(after - before) : 0,
                        TextRow{trace.task, fmt::to_string(known.size()), fmt::format("{:.0f}", totals.rows),
                                cell(before), cell(after), cell(after - before)});
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first; });
  std::vector<TextRow> rows{{"task", "known rows", "predicted rows",
                             ordered ? "mean of as many latest rows" : "mean of the known rows",
                             "mean prediction", "change"}};
  for (auto& [change, row] : ranked) rows.push_back(std::move(row));
  return rows;
}

void add_predictions(Page& page, const meta::Table& table, const meta::TargetPrediction& prediction,
                     const Context& context) {
  const std::vector<meta::Trace> traces = predicted_traces(table, prediction, meta::PredictedRows::open);
  if (traces.empty()) return page.paragraph("There was no row to predict.");
  std::vector<double> means;
  for (const meta::Trace& trace : traces) {
    const Totals totals(trace);
    means.push_back(totals.mean / totals.rows);
  }
  const TracePlotter plotter{table, prediction.target, context.level};
  const std::vector<Pick> picks = pick_by(means, 2, {"Typical", "Lowest", "Highest"});
  page.figure(plotter.figure(traces, picks),
              fmt::format("{} of {}, picked by their mean prediction. {}", picks.size(),
                          meta::counted(traces.size(), "task"), plotter.caption(traces.front())));
  page.subheading("The largest changes");
  add_long_table(page, change_rows(traces, table.columns().order.has_value()));
}

std::string place_text(const meta::Table& table, double x) {
  const std::optional<std::string>& order = table.columns().order;
  if (!order || table.columns().kinds.at(*order) != meta::ColumnKind::date) return fmt::format("{:.10g}", x);
  return fmt::format(fmt::runtime(std::fmod(x, 86'400) == 0 ? "{:%F}" : "{:%F %T}"),
                     fmt::gmtime(std::lround(x)));
}

/// By the residual over the interval's half on its side, if there is one.
std::vector<TextRow> residual_rows(const meta::Table& table, std::span<const meta::Trace> traces) {
  constexpr std::size_t most = 20;
  std::multimap<double, std::pair<const meta::Trace*, std::size_t>, std::greater<>> largest;
  for (const meta::Trace& trace : traces) {
    for (std::size_t i = 0; i < trace.x.size(); ++i) {
      const double residual = trace.y[i] - trace.mean[i];
      const double room = std::abs((residual > 0 ? trace.upper[i] : trace.lower[i]) - trace.mean[i]);
      if (!std::isnan(residual))
        largest.emplace(std::abs(residual) / (room > 0 ? room : 1), std::pair(&trace, i));
      if (largest.size() > most) largest.erase(std::prev(largest.end()));
    }
  }
  std::vector<TextRow> rows{
      {"task", table.columns().order.value_or("rank"), "observed", "predicted", "lower", "upper"}};
  for (const auto& [size, place] : largest) {
    const auto [trace, i] = place;
    rows.push_back({trace->task, place_text(table, trace->x[i]), cell(trace->y[i]), cell(trace->mean[i]),
                    cell(trace->lower[i]), cell(trace->upper[i])});
  }
  return rows;
}

void add_fitted(Page& page, const meta::Table& table, const meta::TargetPrediction& fitted,
                const Context& context) {
  const std::vector<meta::Trace> traces = predicted_traces(table, fitted, meta::PredictedRows::known);
  if (traces.empty()) return page.paragraph("No row has this target.");
  Totals all({});
  std::vector<double> errors;
  for (const meta::Trace& trace : traces) {
    const Totals own(trace);
    errors.push_back(own.squared_error / own.rows);
    all.rows += own.rows;
    all.squared_error += own.squared_error;
    all.held += own.held;
  }
  page.paragraph(
      fmt::format("Each of {:.0f} rows was predicted from the other rows of its task, later ones too, with "
                  "an RMSE of {}.{} A forecast would do less well.",
                  all.rows, cell(std::sqrt(all.squared_error / all.rows)),
                  fitted.values.lower.size() > 0 ? fmt::format(" The {:g} % intervals held {:.0f} % of them.",
                                                               100 * context.level, 100 * all.held / all.rows)
                                                 : ""));
  const TracePlotter plotter{table, fitted.target, context.level};
  page.figure(plotter.figure(traces, pick_by(errors, 2, {"Typical", "Best", "Worst"})),
              "Tasks are ranked by their RMSE. " + plotter.caption(traces.front()));
  page.subheading("The least expected rows");
  page.table(residual_rows(table, traces), 2);
}

}  // namespace
}  // namespace tanml::apps::report

namespace tanml::report {

using namespace apps::report;

std::string prediction_page(const meta::Table& table, std::span<const meta::TargetPrediction> predictions,
                            const Context& context) {
  Page page = start_page("Predictions", context);
  for (const meta::TargetPrediction& prediction : predictions) {
    page.heading(prediction.target);
    add_predictions(page, table, prediction, context);
  }
  return finish_page(std::move(page), context);
}

std::string fitted_page(const meta::Table& table, std::span<const meta::TargetPrediction> fitted,
                        const Context& context) {
  Page page = start_page("Fitted values", context);
  for (const meta::TargetPrediction& prediction : fitted) {
    page.heading(prediction.target);
    add_fitted(page, table, prediction, context);
  }
  return finish_page(std::move(page), context);
}

std::string forecast_page(const meta::JudgedForecast& forecast, const Context& context) {
  Page page = start_page("Forecast", context);
  for (std::size_t target = 0; target < forecast.predictions.size(); ++target) {
    const meta::TargetPrediction& prediction = forecast.predictions[target];
    const bool judged = !forecast.backtests.empty();
    page.heading("The forecast of " + prediction.target);
    if (judged) page.paragraph(summary_of(forecast.backtests[target]));
    add_predictions(page, forecast.rows, prediction, context);
    if (!judged) continue;
    page.heading("How well it would have done in the past");
    add_evaluation(page, forecast.rows, forecast.backtests[target]);
  }
  return finish_page(std::move(page), context);
}

}  // namespace tanml::report
