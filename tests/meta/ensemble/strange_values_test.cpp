// Values that are mistyped, blank, or unlike any of training.
#include "panel.hpp"

namespace tanml::meta::panel {
namespace {

Rows changed(Rows rows, const std::function<void(Row&)>& change) {
  for (Row& row : rows) change(row);
  return rows;
}

/// The RMSE of each task's last known value.
double last_value_error(const Rows& rows, int known) {
  double last = 0;
  double squares = 0;
  double count = 0;
  for (const Row& row : rows) {
    if (row.step < known) last = row.y;
    squares += std::pow(row.y - last, 2);
    count += row.step < known ? 0 : 1;
  }
  return std::sqrt(squares / count);
}

TEST_CASE("a prediction holds when new tasks have strange values") {
  constexpr int known = 12;
  const Model model = train(generate(60, 16, 1, fuel));
  const Rows rows = generate(40, 16, 2, fuel);
  const Forecast clean(model, rows, known);
  CHECK(clean.rmse() < 2.6);
  CHECK(clean.notes.empty());

  const auto check_mistyped = [&](std::string_view column, const std::function<void(Row&)>& mistype) {
    CAPTURE(column);
    const Forecast forecast(model,
                            changed(rows,
                                    [&](Row& row) {
                                      if (row.step == 7) mistype(row);
                                    }),
                            known);
    CHECK(forecast.rmse() < 2.8);
    CHECK(forecast.coverage() > 0.8);
    CHECK_CONTAINS(forecast.notes, "in.csv:9:");
  };
  check_mistyped("y", [](Row& row) { row.y *= -100; });
  check_mistyped("x", [](Row& row) { row.x = "9999"; });
  check_mistyped("t", [](Row& row) { row.t = "7007"; });

  const auto check_follows = [&](std::string_view kind, const std::function<void(Row&)>& change) {
    CAPTURE(kind);
    const Rows own = changed(rows, change);
    const Forecast forecast(model, own, known);
    CHECK(forecast.rmse() < 1.25 * last_value_error(own, known));
    CHECK(forecast.coverage() > 0.75);
  };
  check_follows("tiny", [](Row& row) { row.y /= 50; });
  check_follows("huge", [](Row& row) { row.y *= 50; });
  check_follows("fallen", [](Row& row) { row.y -= row.step >= 7 ? 70 : 0; });

  // The temperature accounts for a deviation of 4 · 10 / √12 = 11.5.
  const Forecast blank(model,
                       changed(rows,
                               [](Row& row) {
                                 if (row.step >= known) row.x = "";
                               }),
                       known);
  CHECK(blank.rmse() < 13);
  CHECK(blank.coverage() > 0.83);

  const Forecast far(model,
                     changed(rows,
                             [](Row& row) {
                               if (row.step >= known) row.x = "1e6";
                             }),
                     known);
  CHECK(far.rmse() < 13);
  CHECK(far.width() > 3 * clean.width());
  CHECK_CONTAINS(far.notes, "in.csv:14: 1000000 in column \"x\" is far outside");
}

TEST_CASE("a code for an overflow in the training table is named and left out") {
  Rows rows = generate(40, 12, 1, fuel);
  rows[100].y = -3.4e38;
  std::vector<std::string> notes;
  const Model model = Model::train(table(rows), {.iterations = quick}, noting(notes));
  CHECK_CONTAINS(fmt::to_string(fmt::join(notes, "\n")), "in.csv:102:");
  CHECK(Forecast(model, generate(20, 12, 2, fuel), 9).rmse() < 3);
}

TEST_CASE("any number of known rows will do, and the oldest of 100,000 still count") {
  // Each task has its own response to x, which is 0 in all but its first and its last rows.
  const auto with_pause = [](int steps) {
    return [steps](Row& row, Random& random) {
      const int on = row.step < 16 || row.step >= steps - 8 ? row.step % 2 : 0;
      row.x = fmt::to_string(on);
      row.y = 50 + 10 * row.level * on + 0.5 * random.normal();
    };
  };
  const Model model = train(generate(30, 24, 1, with_pause(24)));
  CHECK(Forecast(model, generate(10, 24, 2, with_pause(24)), 0).mean() == doctest::Approx(50).epsilon(0.06));
  Rows rows = generate(1, 100'008, 2, with_pause(100'008));
  for (Row& row : rows) row.y += (15 - 10 * row.level) * std::stod(row.x);
  // Without the oldest rows, half of the predictions would be off by 15.
  CHECK(Forecast(model, rows, 100'000).rmse() < 5);
}

TEST_CASE("tasks of one row teach what a task starts at") {
  // Only they have the larger values of x.
  const auto start = [](Row& row, Random& random) {
    const int x = row.task < 20 ? row.task % 2 : 2 + row.task % 2;
    row.x = fmt::to_string(x);
    row.y = (x == 3 ? 5 : 20) + row.level + 0.3 * random.normal();
  };
  Rows rows = generate(220, 6, 1, start);
  std::erase_if(rows, [](const Row& row) { return row.task >= 20 && row.step > 0; });
  CHECK(Forecast(train(rows), generate(60, 1, 2, start), 0).rmse() < 3);
}

TEST_CASE("a first value of 0 does not start a runaway trend") {
  const auto drifting = [](Row& row, Random& random) {
    row.y =
        20 * std::exp(0.5 * row.level + 0.1 * row.step * Random(row.task).normal() + 0.05 * random.normal());
  };
  const Rows rows{{.t = "0", .y = 0}, {.step = 1, .t = "1", .y = 14}, {.step = 4, .t = "4", .y = 20}};
  // A straight line through the two would reach 56.
  CHECK(Forecast(train(generate(80, 6, 1, drifting)), rows, 2).mean() < 70);
}

TEST_CASE("rows that stand out together are not taken for mistyped") {
  const auto steady = [](Row& row, Random& random) { row.y = 100 + 30 * row.level + random.normal(); };
  const Model model = train(generate(30, 30, 1, steady));
  const auto forecast = [&](int steps, const std::function<void(Row&)>& change) {
    const Rows rows =
        generate(1, steps + 1, 2, [](Row& row, Random& random) { row.y = 80 + random.normal(); });
    return Forecast(model, changed(rows, change), steps);
  };
  const Forecast risen = forecast(60, [](Row& row) { row.y += row.step >= 56 ? 60 : 0; });
  CHECK(risen.rmse() < 20);
  CHECK(risen.notes.empty());
  CHECK(forecast(50, [](Row& row) { row.y *= row.step < 46 ? 1 : 0; }).mean() < 40);
  const Forecast resumed = forecast(29, [](Row& row) {
    if (row.step < 20) return;
    row.t = fmt::to_string(row.step + 400);
    row.y += 40;
  });
  CHECK(resumed.rmse() < 10);
  CHECK(resumed.notes.empty());
}

TEST_CASE("a small update does not blind a model to mistyped values or undo its blend") {
  const Model old = train(generate(40, 10, 1, fuel));
  Rows few = generate(1, 4, 2, fuel);
  few[3].x = "1000000";
  Rows rows = generate(1, 10, 3, fuel);
  rows[9].x = "5000";
  const Forecast forecast(old.updated(table(few), {.iterations = 5}), rows, 9);
  CHECK_CONTAINS(forecast.notes, "in.csv:11:");
  CHECK(forecast.rmse() < 30);
}

TEST_CASE("a blank feature's stand-in depends neither on the rows' order nor on which are asked for") {
  const auto slow = [](Row& row, Random& random) {
    const double x = 3 * row.level + 0.5 * row.step + row.step % 2;
    row.t = fmt::to_string(row.step / 2);
    row.x = fmt::to_string(x);
    row.y = 50 + 3 * x + 0.3 * random.normal();
  };
  const Model model = train(generate(30, 16, 1, slow));
  Rows rows = generate(1, 16, 2, slow);
  rows.back().x = "";
  const double among_others = Forecast(model, rows, 10).prediction.values.upper[5];
  rows.erase(rows.begin() + 10, rows.end() - 1);
  std::ranges::reverse(rows);
  CHECK(Forecast(model, rows, 10).prediction.values.upper[0] == doctest::Approx(among_others).epsilon(1e-6));
}

TEST_CASE("one task is enough to forecast itself") {
  const Rows rows = generate(1, 70, 1, fuel);
  const Model model = Model::train(table(rows, in_time(), 60), {.iterations = quick});
  CHECK(Forecast(model, rows, 60).rmse() < 4);
}

}  // namespace
}  // namespace tanml::meta::panel
