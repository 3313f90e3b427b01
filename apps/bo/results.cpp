#include "results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "tanml/meta/cross_validation.hpp"

namespace tanml::apps::bo {
namespace {

using meta::Estimate, meta::estimate_mean, meta::estimate_paired_difference;
using Measure = std::function<double(const Curve&)>;

/// The figure stops here, so that a function that is solved does not squeeze its first steps flat.
constexpr double least_plotted = 1e-5;

Measure after(std::size_t step) {
  return [step](const Curve& curve) { return curve[step]; };
}

double over_all_steps(const Curve& curve) {
  return std::accumulate(curve.begin() + 1, curve.end(), 0.0) / static_cast<double>(curve.size() - 1);
}

std::size_t early_step(const Results& results) { return std::min<std::size_t>(results.steps, 10); }

std::vector<double> sample(const Series& series, std::size_t method, const Measure& measure) {
  std::vector<double> values;
  for (const Trial& trial : series.trials) values.push_back(measure(trial.curves[method]));
  return values;
}

double mean(const Series& series, std::size_t method, const Measure& measure) {
  return estimate_mean(sample(series, method, measure)).mean;
}

std::vector<TextRow> regret_table(const Results& results, const Section& section) {
  const std::vector<std::pair<std::string, Measure>> measures{
      {fmt::format("after {}", early_step(results)), after(early_step(results))},
      {fmt::format("after {}", results.steps), after(results.steps)},
      {"averaged", over_all_steps}};
  std::vector<TextRow> rows{{"", "mean regret"}};
  rows[0].insert(rows[0].end(), results.methods.begin(), results.methods.end());
  for (const Series& series : section.series) {
    std::string title(series.function.title);
    for (const auto& [name, measure] : measures) {
      TextRow& row = rows.emplace_back(TextRow{std::exchange(title, ""), name});
      for (std::size_t method = 0; method < results.methods.size(); ++method) {
        row.push_back(fmt::format("{:.4f}", mean(series, method, measure)));
      }
    }
  }
  return rows;
}

std::string verdict(const Estimate& difference) {
  if (std::isnan(difference.margin)) return fmt::format("{:+.2g}", difference.mean);
  const char* const remark = difference.lower() > 0 ? " worse" : difference.upper() < 0 ? " better" : "";
  return fmt::format("{:+.2g} ± {:.2g}{}", difference.mean, difference.margin, remark);
}

constexpr std::string_view comparison_caption =
    "Against plain, seed by seed: the ratio of the mean regrets, and their differences with 95 % intervals.";

/// Empty unless the plain covariance ran, and a method that weighs it.
std::vector<TextRow> comparison_table(const Results& results, const Section& section) {
  const std::vector<std::string>& methods = results.methods;
  const std::size_t plain = std::ranges::find(methods, "plain") - methods.begin();
  std::vector<TextRow> rows{{"", "", fmt::format("ratio after {}", early_step(results)), "averaged",
                             fmt::format("after {}", results.steps), "flat"}};
  for (std::size_t method = 0; method < methods.size() && plain < methods.size(); ++method) {
    if (methods[method] != "default" && methods[method] != "no-trend") continue;
    for (const Series& series : section.series) {
      const auto difference = [&](const Measure& measure) {
        return verdict(
            estimate_paired_difference(sample(series, method, measure), sample(series, plain, measure)));
      };
      const Measure early = after(early_step(results));
      const auto flat = std::ranges::count_if(series.trials, &Trial::flat);
      rows.push_back({methods[method], std::string(series.function.title),
                      fmt::format("{:.3f}", mean(series, method, early) / mean(series, plain, early)),
                      difference(over_all_steps), difference(after(results.steps)),
                      fmt::format("{} of {}", flat, series.trials.size())});
    }
  }
  return rows.size() > 1 ? rows : std::vector<TextRow>{};
}

report::LinePlot regret_plot(const Results& results, const Series& series) {
  report::LinePlot plot{.title = std::string(series.function.title),
                        .x = {"step"},
                        .y = {.label = "regret", .log = true, .high = 1.1}};
  const std::map<std::string, std::size_t> colours{
      {"default", 0}, {"plain", 1}, {"tuned", 2}, {"no-trend", 3}, {"random", 11}};
  double least = 0.2;
  for (std::size_t method = 0; method < results.methods.size(); ++method) {
    const std::string& name = results.methods[method];
    // Five bands on top of each other could not be told apart.
    const bool banded = name == "plain" || name == "default";
    report::Series& line = plot.series.emplace_back(
        report::Series{.name = name, .mark = banded ? report::Mark::line : report::Mark::dashed});
    line.colour = colours.at(name);
    for (std::size_t step = 0; step <= results.steps; ++step) {
      const Estimate regret = estimate_mean(sample(series, method, after(step)));
      least = std::min(least, regret.mean);
      line.x.push_back(static_cast<double>(step));
      line.y.push_back(regret.mean);
      if (!banded) continue;
      line.lower.push_back(regret.lower());
      line.upper.push_back(regret.upper());
    }
  }
  plot.y.low = std::max(least / 2, least_plotted);
  return plot;
}

std::string trial_json(const Results& results, const Section& section, const Trial& trial) {
  const Problem& problem = trial.problem;
  std::vector<std::string> curves;
  for (std::size_t method = 0; method < results.methods.size(); ++method) {
    curves.push_back(
        fmt::format(R"("{}": [{:.6g}])", results.methods[method], fmt::join(trial.curves[method], ", ")));
  }
  return fmt::format(R"({{"scenario": "{}", "function": "{}", "seed": {}, "half_width": {}, "shift": [{}], )"
                     R"("least": {}, "most": {}, "starts": [[{}], [{}]], "flat": {}, "regret": {{{}}}}})",
                     section.scenario.name, problem.function.name, trial.seed, problem.function.half_width,
                     fmt::join(problem.shift, ", "), problem.least, problem.most,
                     fmt::join(problem.starts[0], ", "), fmt::join(problem.starts[1], ", "), trial.flat,
                     fmt::join(curves, ", "));
}

}  // namespace

std::string Results::text() const {
  std::string text = protocol + '\n';
  for (const Section& section : sections) {
    text += fmt::format("\n{}\n\n{}", section.scenario.title, text_table(regret_table(*this, section), 2));
    const std::vector<TextRow> comparison = comparison_table(*this, section);
    if (!comparison.empty()) text += fmt::format("\n{}\n{}", comparison_caption, text_table(comparison, 2));
  }
  return text;
}

std::string Results::json() const {
  std::vector<std::string> trials;
  for (const Section& section : sections) {
    for (const Series& series : section.series) {
      for (const Trial& trial : series.trials) trials.push_back(trial_json(*this, section, trial));
    }
  }
  return fmt::format("{{\"steps\": {}, \"trials\": [\n{}\n]}}\n", steps, fmt::join(trials, ",\n"));
}

report::Page Results::page() const {
  report::Page page("Bayesian optimisation with a tuned covariance");
  page.paragraph(protocol);
  for (const Section& section : sections) {
    page.heading(section.scenario.title);
    report::Figure figure;
    for (const Series& series : section.series) figure.plots.emplace_back(regret_plot(*this, series));
    page.figure(figure, "Mean regret, with 95 % intervals for the solid lines.");
    page.table(regret_table(*this, section), 2);
    const std::vector<TextRow> comparison = comparison_table(*this, section);
    if (!comparison.empty()) page.paragraph(comparison_caption);
    page.table(comparison, 2);
  }
  return page;
}

}  // namespace tanml::apps::bo
