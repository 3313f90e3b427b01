#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "evaluation/forecasts/plan.hpp"
#include "io/text.hpp"
#include "models/recipe.hpp"
#include "models/tables/model_data.hpp"

namespace tanml::meta {
namespace {

/// The features that most rows to come leave to the model. A fair back-test must hide those too.
std::vector<std::string> features_not_given(const detail::TableData& table) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < table.columns.features.size(); ++i) {
    std::ptrdiff_t balance = 0;
    for (const detail::OpenRow& open : table.open_rows) {
      if (!table.has_target(open.row)) balance += std::isnan(table.cells[i].values[open.row]) ? 1 : -1;
    }
    if (balance > 0) names.push_back(table.columns.features[i]);
  }
  return names;
}

}  // namespace

JudgedForecast forecast(const Table& table, const ForecastOptions& options, const Settings& settings,
                        const RunOptions& run) {
  using namespace detail;
  const Columns& columns = table.columns();
  const auto is_number = [&](const std::string& name) {
    return columns.kinds.at(name) == ColumnKind::number;
  };
  const bool numbers = std::ranges::any_of(columns.targets, is_number);
  check_predict_options(options.predict, columns, numbers && guards_values(settings.completed()));
  if (run.ranks.count > 1) throw Error("a forecast runs on one rank");

  RunOptions own = run;
  own.note = once_each(run.note);
  Table rows = table.continued(options.horizon, own.note, run.phase);
  BacktestOptions test{options.horizon, options.origins, {}, features_not_given(rows.data())};
  test.unknown.insert(test.unknown.end(), options.unknown.begin(), options.unknown.end());
  const BacktestPlan plan = plan_backtest(table.data(), test, own.note);
  if (plan.origins == 0 && !options.origins)
    own.note(fmt::format("Warning: the forecast is not judged. {}.",
                         describe_too_short(table.data(), options.horizon, 1)));

  own.progress = part_of(run.progress, 0, plan.origins + 1);
  Model model = Model::train(table, settings, own);
  std::vector<TargetPrediction> predictions = model.predict(rows, own, options.predict);
  JudgedForecast result{std::move(model), std::move(rows), std::move(predictions)};
  if (plan.origins == 0) return result;
  try {
    const RunOptions quiet{.device = run.device,
                           .progress = part_of(run.progress, 1, plan.origins + 1, plan.origins),
                           .phase = run.phase};
    result.backtests = run_backtest(table.data(), plan, settings, quiet);
  } catch (const Stopped&) {
    throw;
  } catch (const Error& error) {
    // What the early rows lack, such as a second class, is no fault of the forecast's.
    own.note(
        fmt::format("Warning: the forecast is not judged, since its back-test failed {}.", error.what()));
  }
  return result;
}

}  // namespace tanml::meta
