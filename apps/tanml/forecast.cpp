// `forecast`, and `backtest`, which is its judging half.
#include <fmt/format.h>

#include <iostream>

#include "commands.hpp"
#include "jobs/forecast_flags.hpp"
#include "jobs/report_job.hpp"
#include "jobs/score_output.hpp"
#include "jobs/training_job.hpp"
#include "setting_flags.hpp"
#include "tanml/meta/io.hpp"

namespace tanml::apps {
namespace {

struct SeriesFlags {
  DataFlags data;
  ColumnFlags columns;
  meta::Settings settings;
  meta::ForecastOptions options;
  std::string report;

  void add_to(Command& command, std::size_t least_origins) {
    data.add_to(command, "A table with a row for each task and time");
    data.add_wide_to(command);
    columns.add_to(command);
    add_horizon_flag(command, options.horizon, "How many steps ahead to predict").required();
    const auto read_origins = [this, least_origins](const std::string& text) {
      options.origins = parse_count(text, least_origins, meta::BacktestOptions::most_origins);
    };
    command
        .option("--origins", read_origins,
                "How many times to forecast in the past, H rows apart [3, or as many as fit]")
        .value_name("N");
    command
        .option("--unknown", options.unknown,
                "Features that would not be known ahead, for the back-test to hide")
        .value_name("COL,...");
    add_report_flag(command, report);
    add_setting_flags(command, settings);
  }

  /// Checks all that can be checked first.
  meta::Table read(ReportJob& page) const {
    const meta::Columns named = columns.columns();
    if (!named.order) throw UsageError("--order is required");
    check_shares(options.predict);
    complete_or_refuse(settings);
    return data.read(named, page.notes());
  }
};

struct ForecastFlags {
  SeriesFlags series;
  TrainingFlags training;
};

void forecast(const ForecastFlags& all) {
  const SeriesFlags& flags = all.series;
  const TrainingJob job(all.training, flags.data.path);
  if (job.has_other_ranks())
    throw UsageError("a forecast runs in one process: leave out mpirun, or use srun -n1");
  ReportJob page(flags.report, flags.data, all.training.output);
  const meta::Table table = flags.read(page);
  std::optional<meta::JudgedForecast> result;
  job.run([&](meta::RunOptions run) {
    run.note = page.notes();
    return result.emplace(meta::forecast(table, flags.options, flags.settings, run)).model;
  });
  result.value().rows.write_predictions(std::cout, result->predictions, show_phases());
  for (const meta::Evaluation& backtest : result->backtests) std::cerr << '\n' << overall_text(backtest);
  page.write([&](tanml::report::Context context) {
    context.level = flags.options.predict.level;
    return tanml::report::forecast_page(*result, context);
  });
}

struct BacktestFlags {
  SeriesFlags series;
  ScoreFlags scores;
  DeviceFlags device;
};

void backtest(const BacktestFlags& all) {
  const SeriesFlags& flags = all.series;
  ReportJob page(flags.report, flags.data);
  const meta::Table table = flags.read(page);
  const auto& [horizon, origins, unknown, predict] = flags.options;
  const std::vector<meta::Evaluation> backtests =
      meta::backtest(table, {horizon, origins, predict.quantiles, unknown}, flags.settings,
                     with_one_bar(meta::RunOptions{.device = all.device.open(), .note = page.notes()}));
  all.scores.print(backtests);
  page.write([&](const auto& context) { return tanml::report::evaluation_page(table, backtests, context); });
}

}  // namespace

void add_forecast_command(Command& program) {
  Command command =
      program.subcommand({.name = "forecast",
                          .summary = "Train, back-test, and predict the next steps of each task",
                          .example = "tanml forecast sales.csv --task shop --order day --target sales "
                                     "--horizon 14 --report sales.html > next.csv"});
  auto& flags = command.on_run(forecast);
  flags.series.add_to(command, 0);
  add_distribution_flags(command, flags.series.options.predict);
  flags.training.add_to(command);
}

void add_backtest_command(Command& program) {
  Command command = program.subcommand(
      {.name = "backtest",
       .summary = "Score forecasts from several points in the past, beside baselines",
       .example = "tanml backtest sales.csv --task shop --order day --target sales --horizon 14"});
  auto& flags = command.on_run(backtest);
  flags.series.add_to(command, 1);
  command
      .option("--quantiles", flags.series.options.predict.quantiles,
              "Those to score [0.05,0.1,0.2,...,0.9,0.95]")
      .value_name("Q,...");
  flags.scores.add_to(command);
  flags.device.add_to(command);
}

}  // namespace tanml::apps
