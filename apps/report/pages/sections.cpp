#include "report/pages/sections.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tanml/meta/io.hpp"

namespace tanml::apps::report {
namespace {

bool is_warning(const std::string& note) { return note.starts_with("Warning"); }

/// The places of a trace that are worth drawing.
std::vector<std::size_t> shown_places(const meta::Trace& trace, bool ordered) {
  constexpr std::size_t least_history = 40;
  constexpr std::size_t most_places = 1000;
  const std::size_t first =
      std::ranges::find_if(trace.mean, [](double mean) { return !std::isnan(mean); }) - trace.mean.begin();
  const std::size_t history =
      ordered ? std::max(least_history, (trace.starts.empty() ? 3 : 1) * (trace.x.size() - first)) : 0;
  const std::size_t begin = first - std::min(first, history);
  std::vector<std::size_t> places;
  for (std::size_t i = begin; i < trace.x.size(); i += 1 + (trace.x.size() - begin) / most_places)
    places.push_back(i);
  return places;
}

}  // namespace

Page start_page(std::string_view title, const Context& context) {
  Page page(fmt::format("{}: {}", title, context.source));
  for (const std::string& note : context.notes) {
    if (is_warning(note)) page.paragraph(note);
  }
  return page;
}

std::string finish_page(Page page, const Context& context) {
  std::vector<std::string> notes = context.notes;
  std::erase_if(notes, is_warning);
  if (!notes.empty()) {
    page.heading("Notes on the data and the model");
    page.list(notes);
  }
  return page.html();
}

void add_long_table(Page& page, std::vector<TextRow> rows, std::size_t label_columns) {
  constexpr std::size_t most_rows = 20;
  const std::size_t count = rows.size() - 1;
  rows.resize(1 + std::min(count, most_rows));
  page.table(rows, label_columns);
  if (count > most_rows) page.paragraph(fmt::format("These are the first {} of {}.", most_rows, count));
}

std::string target_label(const meta::Table& table, const std::string& target) {
  const std::vector<std::string>& classes = table.categories(target);
  return classes.empty() ? target : fmt::format("P({} = {})", target, classes.back());
}

std::vector<Pick> pick_by(std::span<const double> keys, std::size_t each,
                          const std::array<const char*, 3>& reasons) {
  std::vector<std::size_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return keys[i]; });
  const std::size_t ends = std::min(each, order.size() / 3);
  const std::size_t middle = std::min(std::max<std::size_t>(each, 2), order.size() - 2 * ends);
  std::vector<Pick> picks;
  for (std::size_t i = 0; i < middle; ++i)
    picks.push_back({order[(order.size() - middle) / 2 + i], reasons[0]});
  for (std::size_t i = 0; i < ends; ++i) picks.push_back({order[i], reasons[1]});
  for (std::size_t i = 0; i < ends; ++i) picks.push_back({order[order.size() - 1 - i], reasons[2]});
  return picks;
}

LinePlot TracePlotter::plot(const meta::Trace& trace, const std::string& title) const {
  constexpr std::size_t most_points = 30;
  const std::optional<std::string>& order = table.columns().order;
  const bool dated = order && table.columns().kinds.at(*order) == meta::ColumnKind::date;
  const bool classes = !table.categories(target).empty();
  const bool whole = std::ranges::all_of(trace.x, [](double x) { return x == std::round(x); });
  LinePlot plot{title,
                {.label = dated ? "" : order.value_or("rows, by their predictions"),
                 .ticks = dated   ? Ticks::dates
                          : whole ? Ticks::whole_numbers
                                  : Ticks::numbers},
                {.label = target_label(table, target)}};
  if (classes) plot.y = {.label = plot.y.label, .low = -0.04, .high = 1.04};
  Series observed{.name = "observed", .colour = observed_colour};
  const Series blank{.name = "predicted", .colour = model_colour};
  std::vector<Series> runs{blank};
  for (const std::size_t i : shown_places(trace, order.has_value())) {
    if (!std::isnan(trace.y[i])) {
      observed.x.push_back(trace.x[i]);
      observed.y.push_back(trace.y[i]);
    }
    if (std::ranges::binary_search(trace.starts, i)) runs.push_back(blank);
    Series& run = runs.back();
    run.x.push_back(trace.x[i]);
    run.y.push_back(trace.mean[i]);
    run.lower.push_back(trace.lower[i]);
    run.upper.push_back(trace.upper[i]);
  }
  if (!order || classes || observed.x.size() <= most_points) observed.mark = Mark::points;
  plot.series = std::move(runs);
  plot.series.insert(plot.series.begin(), std::move(observed));
  return plot;
}

Figure TracePlotter::figure(std::span<const meta::Trace> traces, std::span<const Pick> picks) const {
  Figure figure{.columns = picks.size() % 3 == 0 && picks.size() != 6 ? 3U : 2U};
  for (const auto& [place, reason] : picks)
    figure.plots.emplace_back(plot(traces[place], fmt::format("{}: {}", reason, traces[place].task)));
  return figure;
}

std::string TracePlotter::caption(const meta::Trace& any) const {
  if (!table.categories(target).empty()) return "A row is drawn at 1 if it has this class, and else at 0.";
  if (std::ranges::all_of(any.lower, [](double bound) { return std::isnan(bound); })) return "";
  return fmt::format("Each band should hold {:g} % of the values.", 100 * level);
}

}  // namespace tanml::apps::report
