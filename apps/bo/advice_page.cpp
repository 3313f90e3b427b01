#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "advice.hpp"

namespace tanml::apps::bo {
namespace {

using kernels::Optimizer, kernels::SettingKind;

/// A normal value lies within so many deviations of its mean 9 times in 10.
constexpr double interval_deviations = 1.645;
constexpr std::size_t curve_points = 41;

report::LinePlot progress_plot(const Advice& advice) {
  report::Series results{.name = "result", .mark = report::Mark::points};
  report::Series record{.name = "best within the bounds"};
  double best = NAN;
  for (std::size_t run = 0; run < advice.history.finished.size(); ++run) {
    const bool believed = !std::ranges::binary_search(advice.review.outliers, run);
    const double value = believed ? advice.history.finished[run].value : NAN;
    if (advice.history.finished[run].is_within(advice.settings))
      best = advice.maximize ? std::fmax(best, value) : std::fmin(best, value);
    results.x.push_back(static_cast<double>(run + 1));
    results.y.push_back(value);
    record.y.push_back(best);
  }
  record.x = results.x;
  return {.x = {.label = "run", .ticks = report::Ticks::whole_numbers},
          .y = {.label = advice.target, .log = advice.review.logarithmic && !advice.maximize},
          .series = {record, results}};
}

TextRow run_header(const Advice& advice) {
  TextRow row{"run"};
  for (const Setting& setting : advice.settings) row.push_back(setting.name);
  row.push_back(advice.target);
  return row;
}

TextRow run_row(const Settings& settings, const Run& run, const std::string& result) {
  TextRow row{run.place};
  for (std::size_t d = 0; d < settings.size(); ++d)
    row.push_back(settings[d].is_categorical() ? settings[d].text_of(run.point[d])
                                               : fmt::to_string(run.point[d]));
  row.push_back(result);
  return row;
}

void add_best(const Advice& advice, const Run& best, report::Page& page) {
  page.heading("The best so far");
  page.table({run_header(advice), run_row(advice.settings, best, fmt::to_string(best.value))});
  page.figure({.plots = {progress_plot(advice)}}, "The results in the order of their rows.");
}

/// From one end of its bound to the other.
std::vector<double> values_along(const Setting& setting) {
  const auto [low, high] = setting.bound;
  const bool discrete = setting.is_categorical() || setting.kind == SettingKind::integer;
  const std::size_t count = std::max(curve_points, setting.options.size());
  std::vector<double> values;
  for (std::size_t i = 0; i < count; ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(count - 1);
    const double value = setting.kind == SettingKind::logarithmic
                             ? std::pow(low, 1 - share) * std::pow(high, share)
                             : std::lerp(low, high, share);
    values.push_back(discrete ? std::round(value) : value);
  }
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

/// What is expected as one setting varies, with the others as in `run`. Its y is empty if nothing is known.
report::Series effect_of(const Settings& settings, std::size_t varied, const Run& run,
                         const Optimizer& optimizer) {
  report::Series effect{.x = values_along(settings[varied]), .colour = 0};
  std::vector<double> points;
  std::vector<double> point = run.point;
  for (const double value : effect.x) {
    point[varied] = value;
    points.insert(points.end(), point.begin(), point.end());
  }
  for (const auto [mean, deviation] : optimizer.predict({{effect.x.size(), point.size()}, points})) {
    effect.y.push_back(mean);
    effect.lower.push_back(mean - interval_deviations * deviation);
    effect.upper.push_back(mean + interval_deviations * deviation);
  }
  return effect;
}

report::Plot effect_plot(const Setting& setting, const report::Series& effect, const report::Axis& target) {
  if (!setting.is_categorical()) {
    const bool whole = setting.kind == SettingKind::integer;
    return report::LinePlot{.title = setting.name,
                            .x = {.log = setting.kind == SettingKind::logarithmic,
                                  .ticks = whole ? report::Ticks::whole_numbers : report::Ticks::numbers},
                            .y = target,
                            .series = {effect}};
  }
  report::IntervalPlot plot{.title = setting.name, .axis = target};
  for (std::size_t i = 0; i < effect.y.size(); ++i)
    plot.intervals.push_back({setting.options[i], effect.y[i], effect.lower[i], effect.upper[i]});
  return plot;
}

void add_effects(const Advice& advice, const Run& best, const Optimizer& optimizer, report::Page& page) {
  page.heading("The effect of each setting");
  std::vector<report::Series> effects;
  report::Axis target{.label = advice.target, .low = best.value, .high = best.value};
  for (std::size_t d = 0; d < advice.settings.size(); ++d) {
    const report::Series& effect = effects.emplace_back(effect_of(advice.settings, d, best, optimizer));
    if (effect.y.empty()) return page.paragraph("The results are too few or too alike to tell.");
    target.low = std::min(*target.low, std::ranges::min(effect.lower));
    target.high = std::max(*target.high, std::ranges::max(effect.upper));
  }

  report::Figure figure;
  std::vector<TextRow> rows{{"setting", "best at", "changes " + advice.target + " by"}};
  for (std::size_t d = 0; d < effects.size(); ++d) {
    const Setting& setting = advice.settings[d];
    const auto [least, most] = std::ranges::minmax_element(effects[d].y);
    const double best_at = effects[d].x[(advice.maximize ? most : least) - effects[d].y.begin()];
    rows.push_back({setting.name, setting.text_of(best_at), fmt::format("{:.3g}", *most - *least)});
    figure.plots.push_back(effect_plot(setting, effects[d], target));
  }
  page.figure(
      figure,
      "What is expected as one setting varies and the others stay as in the best run, with 90 % intervals.");
  page.table(rows);
}

void add_earlier(const Advice& advice, report::Page& page) {
  page.heading("Earlier experiments");
  page.paragraph(
      "The weight is the probability that the present experiment follows this one, given its runs. What the "
      "weights leave of 100 % is for none of them. The pattern is the share of an experiment's own variance "
      "that its settings predict.");
  std::vector<TextRow> rows{{"experiment", "", "weight", "runs", "pattern"}};
  for (const std::size_t i : advice.by_weight()) {
    const kernels::ExperimentReview& review = advice.review.experiments[i];
    const char* const remark = review.tuning.flat ? "flat" : review.reversed ? "upside down" : "";
    rows.push_back({advice.earlier[i].name, remark, fmt::format("{:.1f} %", 100 * review.weight),
                    fmt::to_string(advice.earlier[i].finished.size()),
                    fmt::format("{:.0f} %", 100 * review.tuning.explained)});
  }
  page.table(rows, 2);
}

void add_runs_without_result(const Advice& advice, report::Page& page) {
  std::vector<TextRow> rows{run_header(advice)};
  for (std::size_t i = 0; i < advice.history.finished.size(); ++i) {
    const Run& run = advice.history.finished[i];
    if (std::isnan(run.value)) rows.push_back(run_row(advice.settings, run, "failed"));
    if (std::ranges::binary_search(advice.review.outliers, i))
      rows.push_back(run_row(advice.settings, run, fmt::format("{} (an outlier)", run.value)));
  }
  for (const Run& run : advice.history.pending) rows.push_back(run_row(advice.settings, run, "under way"));
  if (rows.size() == 1) return;
  page.heading("Runs without a result");
  page.table(rows);
}

}  // namespace

report::Page Advice::page(const Optimizer& optimizer) const {
  report::Page page(fmt::format("{} {}", maximize ? "Maximising" : "Minimising", target));
  page.heading("To try next");
  page.table(next_runs(), 0);
  page.list(notes());
  if (review.best) {
    add_best(*this, history.finished[*review.best], page);
    add_effects(*this, history.finished[*review.best], optimizer, page);
  } else {
    page.paragraph("No run has a result yet.");
  }
  if (!review.experiments.empty()) add_earlier(*this, page);
  add_runs_without_result(*this, page);
  return page;
}

}  // namespace tanml::apps::bo
