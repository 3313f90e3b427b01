#include <algorithm>
#include <utility>

#include "gradcheck/results.hpp"

namespace tanml::apps::gradcheck {
namespace {

using report::LinePlot;
using report::Mark;
using report::Series;

void add_table(report::Page& page, const TitledTable& table) {
  page.subheading(table.title);
  page.table(table.rows);
}

LinePlot log_plot(std::string title, std::string x, std::string y) {
  return {.title = std::move(title),
          .x = {.label = std::move(x), .log = true},
          .y = {.label = std::move(y), .log = true}};
}

/// Adds a point to the series of this name, which it starts if need be.
void add_point(LinePlot& plot, const std::string& name, double x, double y, Mark mark = Mark::line) {
  auto series = std::ranges::find(plot.series, name, &Series::name);
  if (series == plot.series.end()) series = plot.series.insert(series, {.name = name, .mark = mark});
  series->x.push_back(x);
  series->y.push_back(y);
}

report::Figure sweep_figure(const StepSweep& sweep) {
  LinePlot plot = log_plot("", "step", "relative error");
  for (const SweepCurve& curve : sweep.curves) {
    for (std::size_t i = 0; i < curve.errors.size(); ++i)
      add_point(plot, curve.scheme + ", " + curve.precision, sweep.steps[i], curve.errors[i]);
  }
  for (const double step : {sweep.steps.front(), sweep.steps.back()})
    add_point(plot, "autodiff, float32", step, sweep.float32_autodiff_error, Mark::dashed);
  return {.plots = {plot}};
}

report::Figure closed_form_figure(const std::vector<ExactCheck>& checks) {
  LinePlot errors = log_plot("Error", "parameters", "relative error");
  LinePlot times = log_plot("Time of a gradient", "parameters", "seconds");
  for (const auto& [check, autodiff_error, differences_error] : checks) {
    const auto size = static_cast<double>(check.entries());
    add_point(errors, "autodiff", size, autodiff_error);
    add_point(errors, "differences", size, differences_error);
    add_point(times, "autodiff", size, check.autodiff_cost.wall_seconds);
    add_point(times, "differences", size, check.differences_cost.wall_seconds);
    add_point(times, "autodiff, processor", size, check.autodiff_cost.processor_seconds, Mark::points);
    add_point(times, "differences, processor", size, check.differences_cost.processor_seconds, Mark::points);
  }
  return {.plots = {errors, times}};
}

report::Figure growth_figure(const std::vector<AlgorithmCheck>& growth) {
  LinePlot gap = log_plot("Difference between the methods", "parameters", "relative difference");
  LinePlot ratio = log_plot("Differences over autodiff", "parameters", "times slower");
  LinePlot fast = log_plot("Autodiff", "parameters", "seconds a gradient");
  LinePlot slow = log_plot("Central differences", "parameters", "seconds a gradient");
  for (const auto& [name, check] : growth) {
    const auto size = static_cast<double>(check.entries());
    add_point(gap, name, size, check.relative_error);
    add_point(ratio, name, size, check.differences_cost.wall_seconds / check.autodiff_cost.wall_seconds);
    add_point(fast, name, size, check.autodiff_cost.wall_seconds);
    add_point(slow, name, size, check.differences_cost.wall_seconds);
  }
  return {.plots = {gap, ratio, fast, slow}, .columns = 2};
}

}  // namespace

report::Page report_page(const Results& results) {
  report::Page page("Autodiff against finite differences");
  page.paragraph(results.conclusion());

  page.heading("The step");
  page.figure(
      sweep_figure(results.sweep),
      "Against autodiff in float64. A long step truncates the Taylor series, and a short one loses the "
      "change to rounding.");
  add_table(page, sweep_table(results));

  page.heading("A known gradient");
  page.figure(closed_form_figure(results.closed_form),
              "Central differences take two evaluations for each parameter. No time includes compiling.");
  add_table(page, closed_form_table(results));

  if (!results.growth.empty()) {
    page.heading("Every algorithm at growing sizes");
    page.figure(growth_figure(results.growth), "Wall time, in float64.");
    add_table(page, growth_table(results));
  }

  page.heading("Every operation and algorithm");
  add_table(page, operations_table(results));
  add_table(page, algorithms_table(results));
  return page;
}

}  // namespace tanml::apps::gradcheck
