// Results as a page.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "experiments/runner/results.hpp"

namespace tanml::apps::experiments {
namespace {

using namespace report;

Axis score_axis(const Results& results, const ResultTable& table) {
  return {.label = results.metric_name(table),
          .log = results.experiment.metric_of(table) != Metric::accuracy};
}

Figure score_figure(const Results& results, const ResultTable& table) {
  Figure figure{.columns = 2};
  for (std::size_t column = 0; column < table.settings.size(); ++column) {
    IntervalPlot plot{.title = table.settings[column].name, .axis = score_axis(results, table)};
    for (const Row& row : table.rows) {
      const Estimate estimate = results.cell(table.settings[column], row).estimate();
      plot.intervals.push_back({row.label, estimate.mean, estimate.lower(), estimate.upper(), "measured"});
      if (!row.published.empty())
        plot.intervals.push_back({.label = row.label, .value = row.published[column], .group = "published"});
    }
    figure.plots.emplace_back(std::move(plot));
  }
  return figure;
}

/// The first run of each method in the first setting.
class Illustration {
 public:
  Illustration(const Results& results, const ResultTable& table) : results_(results), table_(table) {}

  void add_to(Page& page) const {
    const std::string run = fmt::format("{}, seed {}.", table_.settings.front().name, results_.seed);
    const auto add = [&](const std::string& heading, const Figure& figure, const std::string& caption) {
      if (figure.plots.empty()) return;
      page.subheading(heading);
      page.figure(figure, run + " " + caption);
    };
    add("Learning curves", curves(), "The score as training goes on.");
    add("Fits to test tasks", fits(),
        "The three methods with the least error, and the 90 % intervals of those that have them.");
    add("Task similarity", similarities(),
        "Between training tasks, ordered by average-linkage clustering. For TANML it is the mean of the "
        "layers' kernels. For the default recipe it falls with the distance between two tasks' predictions.");
  }

 private:
  const Outcome& first_run(const Row& row) const {
    return results_.cell(table_.settings.front(), row).runs.front();
  }

  Figure curves() const {
    Figure figure{.columns = table_.probes.empty() ? Figure().columns : 2};
    const auto add = [&](const std::string& title, Numbers Details::*scores) {
      LinePlot plot{
          .title = title, .x = {.label = "iteration", .log = true}, .y = score_axis(results_, table_)};
      for (const Row& row : table_.rows) {
        const Details& details = first_run(row).details;
        if (!(details.*scores).empty())
          plot.series.push_back({.name = row.label, .x = details.curve_iterations, .y = details.*scores});
      }
      if (!plot.series.empty()) figure.plots.emplace_back(std::move(plot));
    };
    add("test tasks", &Details::curve_scores);
    if (!table_.probes.empty()) add(table_.probes.front(), &Details::probe_curve_scores);
    return figure;
  }

  std::vector<const Row*> best_with_fits() const {
    std::vector<const Row*> rows;
    for (const Row& row : table_.rows) {
      if (!first_run(row).details.fits.empty()) rows.push_back(&row);
    }
    std::ranges::stable_sort(rows, {}, [&](const Row* row) { return first_run(*row).score; });
    rows.resize(std::min<std::size_t>(rows.size(), 3));
    return rows;
  }

  Figure fits() const {
    const std::vector<const Row*> rows = best_with_fits();
    if (rows.empty()) return {};
    const Tasks test = table_.settings.front().draw(results_.seed).test;
    const bool one_input = test.front().query.x.shape().at(1) == 1;
    const Experiment& experiment = results_.experiment;
    Figure figure;
    for (std::size_t task = 0; task < first_run(*rows.front()).details.fits.size(); ++task) {
      LinePlot plot{.title = fmt::format("Task {}", task + 1)};
      plot.x.label = one_input ? experiment.input_name : "true " + experiment.output_name;
      plot.y.label = one_input ? experiment.output_name : "predicted";
      for (const Row* row : rows) {
        const auto& [x, mean, lower, upper] = first_run(*row).details.fits.at(task);
        plot.series.push_back({row->label, x, mean, lower, upper, one_input ? Mark::line : Mark::points});
      }
      if (one_input) {
        for (const auto& [name, points] :
             {std::pair("support", test[task].support), {"query", test[task].query}})
          plot.series.push_back(
              {.name = name, .x = numbers_of(points.x), .y = numbers_of(points.y), .mark = Mark::points});
      } else {
        Numbers truth = plot.series.front().x;
        std::ranges::sort(truth);
        plot.series.push_back({.x = truth, .y = truth, .mark = Mark::dashed});
      }
      figure.plots.emplace_back(std::move(plot));
    }
    return figure;
  }

  Figure similarities() const {
    Figure figure;
    for (const Row& row : table_.rows) {
      const Numbers& similarity = first_run(row).details.similarity;
      if (similarity.empty()) continue;
      const auto size = static_cast<std::size_t>(std::sqrt(static_cast<double>(similarity.size())));
      HeatMap map{.title = row.label, .rows = size};
      const std::vector<std::size_t> order = cluster_order(similarity, size);
      for (const std::size_t i : order) {
        for (const std::size_t j : order) map.values.push_back(similarity[i * size + j]);
      }
      figure.plots.emplace_back(std::move(map));
    }
    return figure;
  }

  const Results& results_;
  const ResultTable& table_;
};

}  // namespace

report::Page Results::page() const {
  report::Page page(experiment.title);
  page.paragraph(experiment.description);
  page.paragraph(method());
  for (const ResultTable& table : experiment.tables) {
    page.heading(table.title);
    page.table(rows(table));
    page.figure(score_figure(*this, table), "Means, with 95 % intervals.");
    if (table.illustrated) Illustration(*this, table).add_to(page);
  }
  return page;
}

}  // namespace tanml::apps::experiments
