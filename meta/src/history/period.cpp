#include "history/period.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "data/statistics.hpp"
#include "io/csv/date_text.hpp"

namespace tanml::meta::detail {
namespace {

constexpr double seconds_per_year = 365.2425 * seconds_per_day;
constexpr std::size_t longest_lag = 400;

double usual_gap(const TaskData& data, std::span<const Split> tasks) {
  Numbers gaps;
  Numbers mean_gaps;
  for (const auto& [task, rows, query] : tasks) {
    const std::size_t before = gaps.size();
    for (std::size_t i = 1; i < rows.size(); ++i) {
      if (const double gap = data.time[rows[i]] - data.time[rows[i - 1]]; gap > 0) gaps.push_back(gap);
    }
    if (gaps.size() > before)
      mean_gaps.push_back((data.time[rows.back()] - data.time[rows.front()]) /
                          static_cast<double>(gaps.size() - before));
  }
  if (gaps.empty()) return 1;
  const double gap = quantile_of(gaps, 0.5);
  // Where rows come in bursts, the gaps within one are not the pace of the task.
  if (const double mean = quantile_of(mean_gaps, 0.5); mean > 4 * gap) return mean;
  // Months, quarters and years differ in length.
  const double months = std::round(12 * gap / seconds_per_year);
  const bool whole_months = data.dated && std::abs(12 * gap / seconds_per_year - months) < 0.07;
  return whole_months && months > 0 ? months * seconds_per_year / 12 : gap;
}

/// The shortest of the day, the week and the year that holds several steps.
std::size_t calendar_period(double step) {
  for (const double cycle : {seconds_per_day, 7 * seconds_per_day, seconds_per_year}) {
    const double steps = std::round(cycle / step);
    if (steps >= 2 && steps <= longest_lag && std::abs(steps * step / cycle - 1) < 0.01)
      return static_cast<std::size_t>(steps);
  }
  return 1;
}

bool has_only_weekdays(const TaskData& data, std::span<const Split> tasks) {
  // The third day of 1970 was a Saturday.
  const auto at_weekend = [&](std::size_t row) {
    const double weeks = (std::floor(data.time[row] / seconds_per_day) - 1.5) / 7;
    return weeks - std::floor(weeks) < 2.0 / 7;
  };
  return std::ranges::none_of(
      tasks, [&](const Split& task) { return std::ranges::any_of(task.support, at_weekend); });
}

/// Pooled over tasks, in each of which the values are standardised.
class Autocorrelation {
 public:
  /// `values` has one for each step, or NaN.
  void add(Numbers values) {
    Mean mean;
    Mean size;
    for (const double value : values) {
      if (!std::isnan(value)) mean.add(value);
    }
    for (double& value : values) {
      if (!std::isnan(value)) size.add(std::abs(value -= mean.value()));
    }
    if (size.value() == 0) return;
    for (double& value : values) value = std::tanh(value / size.value() / 2);
    for (std::size_t lag = 0; lag < products_.size() && 3 * lag < 2 * values.size(); ++lag) {
      for (std::size_t i = lag; i < values.size(); ++i) {
        if (const double product = values[i] * values[i - lag]; !std::isnan(product))
          products_[lag].add(product);
      }
    }
  }

  /// The first of the highest peaks that stand clear of chance and of the trough before them, or 1.
  std::size_t period(double least) const {
    const auto at = [&](std::size_t lag) { return products_[lag].value() / products_[0].value(); };
    Numbers peaks(products_.size());
    double trough = 1;
    for (std::size_t lag = 2; lag + 1 < products_.size() && products_[lag].weight > 0; ++lag) {
      trough = std::min(trough, at(lag - 1));
      const double margin = least + 3.5 / std::sqrt(products_[lag].weight);
      if (at(lag) > std::max(at(lag - 1), at(lag + 1)) && at(lag) > std::max(trough, 0.0) + margin)
        peaks[lag] = at(lag);
    }
    const double highest = *std::ranges::max_element(peaks);
    if (highest == 0) return 1;
    return std::ranges::find_if(peaks, [&](double peak) { return peak > 0.8 * highest; }) - peaks.begin();
  }

 private:
  std::array<Mean, longest_lag + 2> products_{};
};

Numbers without_trend(Numbers values) {
  LeastSquares fit(2);
  const auto x = [&](std::size_t i) {
    return std::array{1.0, static_cast<double>(i) / static_cast<double>(values.size())};
  };
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isnan(values[i])) fit.add(x(i), values[i]);
  }
  const Numbers line = fit.solve(std::array{1e-9, 1e-9});
  for (std::size_t i = 0; i < values.size(); ++i) values[i] -= dot(line, x(i));
  return values;
}

/// A smooth season shows in the values, and a sharp one in their changes, even beside a wandering level.
std::size_t shown_period(const TaskData& data, std::span<const Split> tasks, double step) {
  constexpr std::size_t most_steps = 100'000;
  Autocorrelation of_values;
  Autocorrelation of_changes;
  std::size_t steps = 0;
  for (const auto& [task, rows, query] : tasks) {
    const auto place = [&, first = data.time[rows[0]]](std::size_t row) {
      return std::round((data.time[row] - first) / step);
    };
    if (steps > most_steps || place(rows.back()) > 4 * static_cast<double>(rows.size())) continue;
    Numbers values(static_cast<std::size_t>(place(rows.back())) + 1, missing);
    for (const std::size_t row : rows) values[static_cast<std::size_t>(place(row))] = data.target[row];
    steps += values.size();
    of_values.add(without_trend(values));
    std::adjacent_difference(values.begin(), values.end(), values.begin());
    values[0] = missing;
    of_changes.add(std::move(values));
  }
  const std::size_t sharp = of_changes.period(0.1);
  return sharp > 1 ? sharp : of_values.period(0.2);
}

}  // namespace

Cadence find_cadence(const TaskData& data, std::span<const Split> tasks, std::optional<double> period) {
  const double step = usual_gap(data, tasks);
  if (period) {
    double steps = std::clamp(std::round(data.dated ? *period : *period / step), 1.0, 1e9);
    if (data.dated && step == seconds_per_day && steps > 1 && has_only_weekdays(data, tasks))
      steps = std::round(steps * 7 / 5);
    return {data.dated || steps == 1 ? step : *period / steps, static_cast<std::size_t>(steps)};
  }
  const std::size_t shown = shown_period(data, tasks, step);
  const std::size_t suggested = data.dated ? calendar_period(step) : 1;
  // A peak that is a step off, or at half of the calendar's cycle, is that cycle.
  const bool agrees =
      suggested % shown == 0 || (shown + 1 >= suggested && shown <= suggested + 1 && suggested > 8);
  return {step, agrees ? suggested : shown};
}

}  // namespace tanml::meta::detail
