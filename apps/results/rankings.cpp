#include "results/rankings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tanml::apps {
namespace {

using meta::Contender, meta::Estimate, meta::estimate_mean, meta::Ranking;

const char* error_name(const Ranking& ranking) { return ranking.classes ? "Brier" : "RMSE"; }

double on_shown_scale(const Ranking& ranking, double error) {
  if (error < 0) return 0;
  return ranking.classes ? error : std::sqrt(error);
}

/// The RMSE, or for classes the Brier score, with its 95 % interval over tasks.
report::Interval shown_error(const Ranking& ranking, const Contender& contender) {
  const Estimate& error = contender.error;
  return {contender.name, on_shown_scale(ranking, error.mean), on_shown_scale(ranking, error.lower()),
          on_shown_scale(ranking, error.upper()), contender.baseline ? "baseline" : "algorithm"};
}

/// The excess in per cent of the winner's error.
report::Interval excess_percent(const Ranking& ranking, const Contender& contender) {
  const double scale = 100 / ranking.contenders.front().error.mean;
  const Estimate& excess = contender.excess;
  return {contender.name, scale * excess.mean, scale * excess.lower(), scale * excess.upper(),
          contender.baseline ? "baseline" : "algorithm"};
}

std::vector<TextRow> ranking_rows(const Ranking& ranking) {
  std::vector<TextRow> rows{{"", "", error_name(ranking), "95 % interval", "behind", "95 % interval"}};
  if (ranking.classes) rows[0].emplace_back("accuracy");
  for (const Contender& contender : ranking.contenders) {
    const report::Interval error = shown_error(ranking, contender);
    const report::Interval excess = excess_percent(ranking, contender);
    const bool behind = rows.size() > 1 && std::isfinite(excess.value);
    rows.push_back({contender.name, excess.group, fmt::format("{:#.4g}", error.value),
                    fmt::format("{:#.4g} to {:#.4g}", error.lower, error.upper),
                    behind ? fmt::format("{:.1f} %", excess.value) : "",
                    behind ? fmt::format("{:.1f} to {:.1f}", excess.lower, excess.upper) : ""});
    if (ranking.classes)
      rows.back().push_back(fmt::format("{:.3f}", estimate_mean(contender.task_accuracies).mean));
  }
  return rows;
}

std::string method_text(const Ranking& ranking) {
  return fmt::format(
      "{:?}: {} tasks in {} folds, each scored on half of its rows by a model that never saw it.",
      ranking.target, ranking.tasks.size(), ranking.folds);
}

std::string key_text(const Ranking& ranking) {
  return fmt::format("Behind is how much more {} than the winner has, paired by task.",
                     ranking.classes ? "Brier score" : "squared error");
}

std::vector<std::string> verdict(const Ranking& ranking) {
  const Contender& winner = ranking.contenders.front();
  std::vector<std::string> ties;
  for (const Contender& other : std::span(ranking.contenders).subspan(1)) {
    if (!other.beaten()) ties.push_back(other.name);
  }
  std::vector<std::string> lines{
      fmt::format("Winner: {}{}. {}", winner.name, winner.baseline ? ", a baseline" : "",
                  ties.empty() ? "It is clearly ahead of all the others."
                               : fmt::format("These tasks do not tell it from {}.", fmt::join(ties, ", ")))};
  for (const auto& [name, cause] : ranking.failures)
    lines.push_back(fmt::format("{} failed: {}.", name, cause));
  return lines;
}

report::Figure interval_figure(const Ranking& ranking) {
  report::IntervalPlot errors{.title = "Error", .axis = {.label = error_name(ranking)}};
  report::IntervalPlot excesses{.title = "Behind the winner", .axis = {.label = "%"}, .reference = 0};
  for (const Contender& contender : ranking.contenders) {
    errors.intervals.push_back(shown_error(ranking, contender));
    excesses.intervals.push_back(excess_percent(ranking, contender));
  }
  return {.plots = {errors, excesses}};
}

std::vector<TextRow> hardest_tasks(const Ranking& ranking) {
  constexpr std::size_t most = 20;
  const std::vector<double>& errors = ranking.contenders.front().task_errors;
  std::vector<std::size_t> tasks(errors.size());
  std::iota(tasks.begin(), tasks.end(), 0);
  std::ranges::stable_sort(tasks, std::greater(), [&](std::size_t task) { return errors[task]; });
  tasks.resize(std::min(most, tasks.size()));

  std::vector<TextRow> rows{{"task"}};
  for (const Contender& contender : ranking.contenders) rows[0].push_back(contender.name);
  for (const std::size_t task : tasks) {
    TextRow& row = rows.emplace_back(TextRow{ranking.tasks[task]});
    for (const Contender& contender : ranking.contenders) {
      row.push_back(fmt::format("{:#.3g}", on_shown_scale(ranking, contender.task_errors[task])));
    }
  }
  return rows;
}

}  // namespace

std::string ranking_text(const Ranking& ranking) {
  return fmt::format("{}\n\n{}\n{}\n{}\n", method_text(ranking), text_table(ranking_rows(ranking), 2),
                     key_text(ranking), fmt::join(verdict(ranking), "\n"));
}

Json ranking_json(const Ranking& ranking) {
  const auto interval_json = [](double value, double lower, double upper) {
    return Json{{"value", value}, {"lower", lower}, {"upper", upper}};
  };
  Json methods = Json::array();
  for (const Contender& contender : ranking.contenders) {
    const report::Interval error = shown_error(ranking, contender);
    const Estimate& excess = contender.excess;
    methods.push_back(
        {{"name", contender.name},
         {"baseline", contender.baseline},
         {ranking.classes ? "brier" : "rmse", interval_json(error.value, error.lower, error.upper)},
         {"excess", interval_json(excess.mean, excess.lower(), excess.upper())},
         {"beaten", contender.beaten()}});
    if (ranking.classes) methods.back()["accuracy"] = estimate_mean(contender.task_accuracies).mean;
  }
  Json failures = Json::object();
  for (const auto& [name, cause] : ranking.failures) failures[name] = cause;
  return {{"target", ranking.target}, {"tasks", ranking.tasks.size()},
          {"folds", ranking.folds},   {"winner", ranking.contenders.front().name},
          {"methods", methods},       {"failures", failures}};
}

report::Page ranking_page(std::span<const Ranking> rankings, std::span<const meta::Entrant> entrants,
                          const std::string& source) {
  report::Page page("Comparison on " + source);
  for (const Ranking& ranking : rankings) {
    page.heading("Predicting " + ranking.target);
    for (const std::string& line : verdict(ranking)) page.paragraph(line);
    page.table(ranking_rows(ranking), 2);
    page.paragraph(method_text(ranking) + " " + key_text(ranking));
    page.figure(interval_figure(ranking), "Means over tasks, with 95 % intervals.");
    page.subheading(fmt::format("{} on the tasks that the winner finds hardest", error_name(ranking)));
    page.table(hardest_tasks(ranking));
  }
  page.heading("Settings");
  for (const meta::Entrant& entrant : entrants) {
    std::vector<std::string> settings;
    for (const auto& [name, value] : entrant.settings.entries())
      settings.push_back(fmt::format("{} {}", name, value));
    page.subheading(entrant.name);
    page.paragraph(fmt::to_string(fmt::join(settings, "; ")));
  }
  return page;
}

}  // namespace tanml::apps
