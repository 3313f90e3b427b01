// Trends, seasons and what tasks share by the calendar.
#include <array>

#include "io/csv/date_text.hpp"
#include "panel.hpp"

namespace tanml::meta::panel {
namespace {

/// Trains on the tasks' own first rows.
Forecast continued(const Rows& rows, int known, Settings settings = {}) {
  settings.iterations = quick;
  return {Model::train(table(rows, in_time(), known), settings), rows, known};
}

/// Day 0 is the first of January 2023.
std::string day_text(int day) { return detail::date_text((19'358 + day) * detail::seconds_per_day); }

TEST_CASE("trends go on past the training times, in tasks of any size") {
  const Rows rows = generate(30, 32, 1, [](Row& row, Random& random) {
    row.y = std::exp(5 + 2 * row.level + 0.03 * row.step + 0.01 * random.normal());
  });
  const Forecast forecast = continued(rows, 24);
  // The last value would be off by 12 %.
  CHECK(forecast.mean_of([&](std::size_t i) {
    return std::abs(forecast.prediction.values.mean[i] / forecast.truth[i] - 1);
  }) < 0.03);
}

TEST_CASE("a season is found in the data, or given, and the history is what follows it") {
  // Each task has a phase of its own. The season's deviation is 6.
  const Rows rows = generate(20, 40, 1, [](Row& row, Random& random) {
    row.y = 50 + 5 * row.level + std::array{9, -2, -8, 5, -4}.at((row.step + row.task) % 5) + random.normal();
  });
  CHECK(continued(rows, 34).rmse() < 1.5);
  CHECK(continued(rows, 34, {.period = 5}).rmse() < 1.5);
  CHECK(continued(rows, 34, {.without = {{Part::history_kernel}}}).rmse() < 1.5);
  CHECK(continued(rows, 34, {.without = {{Part::history}}, .period = 5}).rmse() > 3);
  CHECK_FAILS(continued(rows, 34, {.period = 5000}), "the limit is 1000");
  CHECK_FAILS(Model::train(table(rows, {.task = "id", .targets = {"y"}}), {.period = 5}), "needs an order");
}

TEST_CASE("the last day of a month is known whatever the month's length") {
  const auto invoices = [](Row& row, Random& random) {
    const int day = row.step + 3 * row.task;
    row.t = day_text(day);
    row.y = 80 + 8 * row.level + (day_text(day + 1).ends_with("-01") ? 30 : 0) + random.normal();
  };
  // Missing those days would give 30 / √30 = 5.5.
  CHECK(continued(generate(10, 130, 1, invoices), 98).rmse() < 2.5);
}

TEST_CASE("hours follow the local clock") {
  const auto shifts = [](const char* zone_from_day_two) {
    return [zone_from_day_two](Row& row, Random& random) {
      const int hour = row.step % 24;
      row.t = fmt::format("{}T{:02}:00{}", day_text(row.step / 24), hour,
                          row.step < 48 ? "-04:00" : zone_from_day_two);
      row.y = 10 + row.level + (hour >= 6 && hour < 14 ? 15 : 0) + 0.3 * random.normal();
    };
  };
  // An hour's slip would give 15 / √12 = 4.3.
  CHECK(
      Forecast(train(generate(8, 72, 1, shifts("-04:00"))), generate(4, 72, 2, shifts("-05:00")), 48).rmse() <
      1.5);
}

TEST_CASE("a gap far back in a long series is filled from the rows around it") {
  double level = 0;
  const auto walk = [&](Row& row, Random& random) {
    row.y = level = (row.step == 0 ? 100 : level) + random.normal();
  };
  const Model model = train(generate(3, 260, 1, walk));
  Rows rows = generate(3, 260, 2, walk);
  for (Row& row : rows) row.step = row.step % 50 == 0 ? 1 : 0;
  CHECK(Forecast(model, rows, 1).rmse() < 1.5);
}

TEST_CASE("a value that all tasks start at is no bound") {
  const Model model = train(generate(30, 10, 1, [](Row& row, Random& random) {
    row.y = 100 + row.step * (std::exp(row.level / 2) + 0.02 * random.uniform());
  }));
  const Rows rows = generate(1, 7, 2, [](Row& row, Random& /*random*/) { row.y = 112 - 3 * row.step; });
  CHECK(Forecast(model, rows, 4).mean() < 100);
}

TEST_CASE("a new task gets the shocks that the others had at the same times") {
  const auto shaken = [](Row& row, Random& random) {
    row.y = 100 + 10 * row.level + 8 * Random(row.step).normal() + random.normal();
  };
  CHECK(Forecast(train(generate(40, 24, 1, shaken)), generate(20, 24, 2, shaken), 14).rmse() < 2.5);
}

}  // namespace
}  // namespace tanml::meta::panel
