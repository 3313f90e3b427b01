#include "evaluation/forecasts/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "data/future/feature_rules.hpp"
#include "data/inputs/stray_times.hpp"
#include "evaluation/forecasts/origins.hpp"
#include "evaluation/judge.hpp"
#include "io/text.hpp"

namespace tanml::meta::detail {
namespace {

std::vector<std::size_t> places_of_unknown(const Columns& columns, const std::vector<std::string>& names) {
  std::vector<std::size_t> places;
  for (const std::string& name : names) {
    const auto found =
        std::ranges::find_if(columns.features, [&](const std::string& own) { return same_name(own, name); });
    if (found == columns.features.end() || *found == columns.order)
      throw Error(fmt::format("{} cannot be unknown: it is {}", in_quotes(name),
                              found == columns.features.end() ? "no feature" : "the order"));
    places.push_back(found - columns.features.begin());
  }
  return places;
}

std::size_t count_origins(const TableData& table, const BacktestOptions& options, const NoteCallback& note) {
  constexpr std::size_t usual = 3;
  const auto fits = [&](std::size_t origins) {
    return origins == 0 || can_be_tested(table, cut_tasks(table, origins * options.horizon, options.horizon));
  };
  std::size_t origins = options.origins.value_or(usual);
  if (origins > BacktestOptions::most_origins)
    throw Error(fmt::format("origins is {}, but the limit is {}", origins, BacktestOptions::most_origins));
  if (options.origins && !fits(origins)) throw Error(describe_too_short(table, options.horizon, origins));
  while (!fits(origins)) --origins;
  if (!options.origins && origins > 0 && origins < usual)
    note(fmt::format("The tasks are long enough for only {}.", counted(origins, "origin")));
  return origins;
}

/// What could make the scores better than a real forecast's.
void note_assumptions(const TableData& table, const BacktestPlan& plan, const NoteCallback& note) {
  const Columns& columns = table.columns;
  const std::vector<Rows> known = plausible_rows(table);
  std::set<double> ends;
  for (const Rows& rows : known) {
    if (!rows.empty() && ends.size() < 2) ends.insert(table.column(*columns.order).values[rows.back()]);
  }
  const FeatureRules rules(table, known);
  std::vector<std::string> taken;
  for (std::size_t i = 0; i < columns.features.size(); ++i) {
    const std::string& name = columns.features[i];
    if (name != columns.order && name != columns.weight && rules.describe(i).empty() &&
        std::ranges::count(plan.unknown, i) == 0)
      taken.push_back(name);
  }
  if (!taken.empty())
    note(fmt::format("The back-test takes {} as known ahead. Name any that would not be with --unknown.",
                     listed(taken)));
  if (ends.size() < 2) return;
  if (share_origins(table)) {
    note(
        "The tasks end at different times. All are cut at the median task's origins, so one that ends before "
        "an origin is not scored there.");
  } else {
    note(
        fmt::format("The tasks end at different times, so each has its own origins, and the model may learn "
                    "of a time from the tasks that run longer.{}",
                    table.is_dated() ? " With --time-origin calendar, all are cut at the same dates." : ""));
  }
}

}  // namespace

std::string describe_too_short(const TableData& table, std::size_t horizon, std::size_t origins) {
  return fmt::format(
      "{}: a back-test with {} and a horizon of {} needs a task with values at {} times or more: use a "
      "shorter --horizon{}",
      table.source, counted(origins, "origin"), horizon, origins * horizon + 2,
      origins > 1 ? ", or fewer --origins" : "");
}

BacktestPlan plan_backtest(const TableData& table, const BacktestOptions& options, const NoteCallback& note) {
  check_horizon(table.columns, options.horizon);
  check_levels({.quantiles = options.quantiles});
  BacktestPlan plan{.horizon = options.horizon,
                    .origins = count_origins(table, options, note),
                    .quantiles = options.quantiles,
                    .unknown = places_of_unknown(table.columns, options.unknown)};
  if (plan.quantiles.empty()) plan.quantiles.assign(usual_quantiles.begin(), usual_quantiles.end());
  if (plan.origins > 0) note_assumptions(table, plan, note);
  return plan;
}

}  // namespace tanml::meta::detail
