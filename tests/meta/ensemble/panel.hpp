// Generated tables whose rows are partly hidden, and what a model says of those.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <functional>
#include <sstream>

#include "../models/fixtures.hpp"
#include "support/messages.hpp"

namespace tanml::meta::panel {

/// The columns id, t, x and y.
struct Row {
  int task = 0;
  int step = 0;
  /// The task's own standard normal number.
  double level = 0;
  std::string t{};
  std::string x = "0";
  double y = 0;
};

using Rows = std::vector<Row>;

/// `fill` gives each row its target, and may change its time and its feature.
inline Rows generate(int tasks, int steps, std::uint64_t seed,
                     const std::function<void(Row&, Random&)>& fill) {
  Random random(seed);
  Rows rows;
  for (int task = 0; task < tasks; ++task) {
    const double level = random.normal();
    for (int step = 0; step < steps; ++step)
      fill(rows.emplace_back(Row{task, step, level, fmt::to_string(step)}), random);
  }
  return rows;
}

inline Columns in_time() { return {.task = "id", .targets = {"y"}, .order = "t"}; }

/// With the target blank from the step `known` on. The first row is on line 2 of in.csv.
inline Table table(const Rows& rows, const Columns& columns = in_time(), int known = 1'000'000) {
  std::string text = "id,t,x,y\n";
  for (const Row& row : rows)
    text +=
        fmt::format("{},{},{},{}\n", row.task, row.t, row.x, row.step < known ? fmt::to_string(row.y) : "");
  std::istringstream csv(text);
  return Table::read(csv, "in.csv", columns);
}

inline constexpr std::size_t quick = 80;

inline Model train(const Rows& rows, const Columns& columns = in_time()) {
  return Model::train(table(rows, columns), {.iterations = quick});
}

struct Forecast {
  std::vector<double> truth;
  TargetPrediction prediction;
  std::string notes;

  Forecast(const Model& model, const Rows& rows, int known, const PredictOptions& options = {}) {
    for (const Row& row : rows) {
      if (row.step >= known) truth.push_back(row.y);
    }
    const RunOptions run{.note = [&](const std::string& note) { notes += note + "\n"; }};
    prediction = model.predict(table(rows, model.columns(), known), run, options).front();
  }

  /// Over the hidden rows, of a function of the row's place.
  double mean_of(const std::function<double(std::size_t)>& value) const {
    double total = 0;
    for (std::size_t i = 0; i < truth.size(); ++i) total += value(i);
    return total / static_cast<double>(truth.size());
  }

  double mean() const {
    return mean_of([&](std::size_t i) { return prediction.values.mean[i]; });
  }
  double rmse() const {
    return std::sqrt(
        mean_of([&](std::size_t i) { return std::pow(prediction.values.mean[i] - truth[i], 2); }));
  }
  double coverage() const {
    const Prediction& values = prediction.values;
    return mean_of([&](std::size_t i) { return values.lower[i] <= truth[i] && truth[i] <= values.upper[i]; });
  }
  double width() const {
    return mean_of([&](std::size_t i) { return prediction.values.upper[i] - prediction.values.lower[i]; });
  }
};

/// Fuel that falls with the temperature x and creeps up in time. The noise's deviation is 2.
inline void fuel(Row& row, Random& random) {
  const double temperature = random.uniform(5, 15);
  row.x = fmt::to_string(temperature);
  row.y = 200 + 25 * row.level - 4 * temperature + 0.3 * row.step + 2 * random.normal();
}

}  // namespace tanml::meta::panel
