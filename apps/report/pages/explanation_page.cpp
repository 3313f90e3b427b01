#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/pages/score_tables.hpp"
#include "report/pages/sections.hpp"

namespace tanml::apps::report {
namespace {

/// Of two classes, the second says it all. Of many, the first few must do.
std::vector<std::pair<std::size_t, std::string>> shown_outputs(std::span<const std::string> classes) {
  constexpr std::size_t most = 6;
  if (classes.size() <= 2) return {{classes.size() / 2, ""}};
  std::vector<std::pair<std::size_t, std::string>> outputs;
  for (std::size_t i = 0; i < std::min(most, classes.size()); ++i) outputs.emplace_back(i, classes[i]);
  return outputs;
}

/// `predicted` is the same for all effects, so that a small one looks small.
Plot effect_plot(const meta::Effect& effect, std::span<const std::string> classes, const Axis& predicted) {
  constexpr std::size_t most_names = 24;
  if (effect.x.size() > 2 || effect.values.size() > most_names) {
    LinePlot plot{effect.label, {.ticks = effect.dated ? Ticks::dates : Ticks::numbers}, predicted};
    std::vector<double> x = effect.x;
    while (x.size() < effect.values.size()) x.push_back(static_cast<double>(x.size()));
    for (const auto& [output, name] : shown_outputs(classes))
      plot.series.push_back(
          {.name = name, .x = x, .y = effect.means[output], .colour = name.empty() ? model_colour : output});
    return plot;
  }
  IntervalPlot plot{effect.label, predicted};
  for (const auto& [output, name] : shown_outputs(classes)) {
    for (std::size_t i = 0; i < effect.values.size(); ++i)
      plot.intervals.push_back({.label = effect.values[i], .value = effect.means[output][i], .group = name});
  }
  return plot;
}

void add_effects(Page& page, const meta::Explanation& explanation, std::span<const std::string> classes) {
  constexpr std::size_t most_drawn = 12;
  const auto effects = std::span(explanation.effects).first(std::min(most_drawn, explanation.effects.size()));
  if (effects.empty()) return;
  IntervalPlot ranking{.axis = {.label = "typical change in a prediction", .low = 0}};
  std::set<double> means;
  for (const meta::Effect& effect : effects) {
    ranking.intervals.push_back({effect.label, effect.importance, 0, effect.importance});
    for (const auto& [output, name] : shown_outputs(classes))
      means.insert(effect.means[output].begin(), effect.means[output].end());
  }
  page.subheading("What matters");
  page.figure({{ranking}},
              "How far a prediction moves as one feature takes the values that it has in this table. This "
              "describes the model: it does not show a cause.");
  Axis predicted{classes.empty()       ? explanation.target
                 : classes.size() == 2 ? fmt::format("P({})", classes[1])
                                       : "probability"};
  if (const double room = 0.05 * (*means.rbegin() - *means.begin()); room > 1e-9 * std::abs(*means.begin())) {
    predicted.low = *means.begin() - room;
    predicted.high = *means.rbegin() + room;
  }
  Figure shapes{.columns = effects.size() == 4 ? 2U : 3U};
  for (const meta::Effect& effect : effects) shapes.plots.push_back(effect_plot(effect, classes, predicted));
  page.figure(shapes, "The mean prediction at each value, with the other features as they were.");
  page.table(effect_rows(explanation, classes), 2);
  page.paragraph(
      "Time, and a feature that is constant in each task, are tried on tasks with no known row. Once a task "
      "has rows of its own, they tell most of that.");
}

LinePlot neighbour_plot(const meta::Explanation& explanation, const meta::TaskExplanation& task,
                        const std::string& reason, const std::string& target) {
  constexpr std::size_t most_points = 300;
  LinePlot plot{fmt::format("{}: {}", reason, task.name),
                {.label = explanation.dated ? "" : *explanation.axis,
                 .ticks = explanation.dated ? Ticks::dates : Ticks::numbers},
                {target}};
  Series rows{.name = "its rows", .mark = Mark::points, .colour = observed_colour};
  for (std::size_t i = 0; i < task.points.x.size(); i += 1 + task.points.x.size() / most_points) {
    rows.x.push_back(task.points.x[i]);
    rows.y.push_back(task.points.y[i]);
  }
  plot.series.push_back(std::move(rows));
  constexpr std::array ranks{"nearest training task", "second nearest", "third nearest"};
  for (std::size_t i = 0; i < task.nearest.size(); ++i)
    plot.series.push_back({.name = ranks.at(i),
                           .x = task.nearest_curves[i].x,
                           .y = task.nearest_curves[i].y,
                           .mark = Mark::dashed,
                           .colour = i + 1});
  plot.series.push_back({.name = "its curve", .x = task.curve.x, .y = task.curve.y, .colour = model_colour});
  return plot;
}

void add_neighbours(Page& page, const meta::Model& model, const meta::Table& table,
                    const meta::Explanation& explanation) {
  std::vector<double> scores;
  for (const meta::TaskExplanation& task : explanation.tasks) scores.push_back(task.outlier_score);
  const std::vector<Pick> picks = pick_by(scores, 2, {"Typical", "Most usual", "Oddest"});
  // Tasks that were too short to explain are left out, and the others keep their order.
  std::vector<std::size_t> in_table;
  for (std::size_t task = 0; in_table.size() < scores.size(); ++task) {
    if (table.task(task).name == explanation.tasks[in_table.size()].name) in_table.push_back(task);
  }
  std::vector<std::size_t> chosen;
  chosen.reserve(picks.size());
  for (const Pick& pick : picks) chosen.push_back(in_table[pick.place]);
  const meta::Explanation drawn =
      model.explain(table.select(chosen), 3, {}, {.curves = true, .target = explanation.target}).front();
  if (!drawn.axis) return;
  const std::vector<std::string> classes = model.categories(explanation.target);
  const std::string label = classes.empty() ? explanation.target : fmt::format("P({})", classes.back());
  Figure figure{.columns = 2};
  std::vector<std::string> names;
  for (std::size_t i = 0; i < picks.size(); ++i) {
    figure.plots.emplace_back(neighbour_plot(drawn, drawn.tasks[i], picks[i].reason, label));
    std::string& text = names.emplace_back(fmt::format("Nearest to {}", drawn.tasks[i].name));
    for (const meta::Neighbour& neighbour : drawn.tasks[i].nearest)
      text += (&neighbour == drawn.tasks[i].nearest.data() ? ": " : ", ") + neighbour.name;
  }
  page.subheading("Beside the nearest training tasks");
  page.figure(figure,
              "Each curve is a smooth form of what the model expects. The model keeps no rows of training "
              "tasks, so it shows them as if they had the constant features of the task beside them.");
  page.list(names);
}

}  // namespace
}  // namespace tanml::apps::report

std::string tanml::report::explanation_page(const meta::Model& model, const meta::Table& table,
                                            std::span<const meta::Explanation> explanations,
                                            const Context& context) {
  using namespace apps::report;
  Page page = start_page("Explanation", context);
  for (const meta::Explanation& explanation : explanations) {
    page.heading(explanation.target);
    add_effects(page, explanation, model.categories(explanation.target));
    add_neighbours(page, model, table, explanation);
    page.subheading("The oddest tasks");
    add_long_table(page, outlier_rows(explanation), 2);
    page.list({"distance: the typical gap between two tasks' predictions.",
               "outlier score: how odd a task's shape is. The median training task has 1.",
               "percentile: the share of training tasks that score lower."});
  }
  return finish_page(std::move(page), context);
}
