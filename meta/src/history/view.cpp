#include "history/view.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/statistics.hpp"
#include "history/season.hpp"

namespace tanml::meta::detail {
namespace {

using Tasks = std::span<const Series* const>;

/// Each time that a few tasks have, or else quantiles of the times.
Numbers choose_knots(Tasks tasks) {
  constexpr std::size_t most_knots = 4096;
  constexpr std::size_t least_tasks = 4;
  Numbers times;
  for (const Series* task : tasks) times.insert(times.end(), task->time.begin(), task->time.end());
  if (times.empty()) return {};
  std::ranges::sort(times);
  const std::size_t stride =
      std::max({least_tasks, std::min<std::size_t>(tasks.size() / 3, 16), times.size() / most_knots});
  Numbers knots;
  for (std::size_t i = 0; i + stride <= times.size(); i += stride) knots.push_back(times[i]);
  knots.push_back(times[times.size() - std::min(times.size(), least_tasks / 2)]);
  std::ranges::sort(knots);
  knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
  return knots;
}

/// Two rows of a task. Without an order, the first stands for the mean of all that precede the second.
struct Change {
  double weight = 1;
  /// Where the rows lie among the knots: 1.5 is halfway from the second to the third.
  double from = 0;
  double to = 0;
};

double place_among(const Numbers& knots, double time) {
  if (knots.size() < 2 || !(time > knots.front())) return 0;
  if (time >= knots.back()) return static_cast<double>(knots.size() - 1);
  const auto next = std::ranges::upper_bound(knots, time);
  return static_cast<double>(next - knots.begin() - 1) + (time - *(next - 1)) / (*next - *(next - 1));
}

double interpolate(const Numbers& values, double place) {
  if (values.empty()) return 0;
  const auto before = static_cast<std::size_t>(place);
  return std::lerp(values[before], values[std::min(before + 1, values.size() - 1)],
                   place - std::floor(place));
}

/// A curve whose rise between two knots is the mean rise of the tasks there, as in a chained index. Unlike
/// the mean of their levels, it does not jump where tasks come and go.
Numbers chain(std::size_t knots, std::span<const Change> changes, const Numbers& rises) {
  if (knots == 0) return {};
  std::vector<Mean> means(knots);
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const auto [weight, from, to] = changes[i];
    for (auto knot = static_cast<std::size_t>(from); static_cast<double>(knot) < to && from < to; ++knot) {
      const auto start = static_cast<double>(knot);
      const double overlap = std::min(to, start + 1) - std::max(from, start);
      means[knot].add(rises[i] / (to - from), weight * overlap);
    }
  }
  Numbers values{0};
  for (std::size_t knot = 0; knot + 1 < knots; ++knot) values.push_back(values.back() + means[knot].value());
  return values;
}

/// One column's part in each change.
template <class Column>
Numbers differences(Tasks tasks, const Column& column) {
  Numbers found;
  for (const Series* task : tasks) {
    Mean earlier;
    for (std::size_t row = 1; row < task->size(); ++row) {
      if (task->ordered()) earlier = {};
      earlier.add(column(*task, row - 1));
      found.push_back(column(*task, row) - earlier.value());
    }
  }
  return found;
}

void fit_shared(const Frame& frame, Tasks tasks, View& view) {
  const Numbers& knots = view.curve.knots;
  const Numbers rises =
      differences(tasks, [&](const Series& task, std::size_t row) { return view.apply(task.y[row]); });
  Mean usual;
  for (const double rise : rises) usual.add(std::abs(rise));
  std::vector<Change> changes;
  for (const Series* task : tasks) {
    // A task that moves far more than the others counts for less.
    Mean own;
    for (std::size_t row = 1; row < task->size(); ++row)
      own.add(std::abs(rises[changes.size() + row - 1]) - usual.value());
    const double size = usual.value() > 0 ? std::max(1.0, 1 + own.value(4) / usual.value()) : 1;
    for (std::size_t row = 1; row < task->size(); ++row) {
      changes.push_back({.weight = std::min(task->weights[row - 1], task->weights[row]) / size});
      if (!task->ordered()) continue;
      changes.back().from = place_among(knots, task->time[row - 1]);
      changes.back().to = place_among(knots, task->time[row]);
    }
  }
  // With the curve taken out of each column, the slopes are those of a joint fit.
  std::vector<Numbers> curves;
  const auto without_curve = [&](Numbers column) {
    const Numbers& own = curves.emplace_back(chain(knots.size(), changes, column));
    for (std::size_t i = 0; i < column.size(); ++i)
      column[i] -= interpolate(own, changes[i].to) - interpolate(own, changes[i].from);
    return column;
  };
  std::vector<Numbers> columns;
  for (std::size_t input = 0; input < frame.varying; ++input) {
    columns.push_back(without_curve(
        differences(tasks, [&](const Series& task, std::size_t row) { return task.inputs(row)[input]; })));
  }
  const Numbers targets = without_curve(rises);
  LeastSquares fit(frame.varying);
  Numbers x(frame.varying);
  for (std::size_t i = 0; i < changes.size(); ++i) {
    for (std::size_t input = 0; input < x.size(); ++input) x[input] = columns[input][i];
    fit.add(x, targets[i], changes[i].weight);
  }
  // As much as one typical change that says each slope is 0.
  constexpr double penalty = 2;
  view.slopes = fit.solve(Numbers(frame.varying, penalty));
  view.curve.values = curves.back();
  view.curve.presence.resize(knots.size());
  for (const Series* task : tasks) {
    if (knots.empty()) break;
    const auto end = std::ranges::upper_bound(knots, task->time.back());
    for (auto knot = std::ranges::lower_bound(knots, task->time.front()); knot < end; ++knot)
      ++view.curve.presence[knot - knots.begin()];
  }
  for (std::size_t input = 0; input < frame.varying; ++input) {
    for (std::size_t knot = 0; knot < knots.size(); ++knot)
      view.curve.values[knot] -= view.slopes[input] * curves[input][knot];
  }
}

void fit_sizes(Tasks tasks, View& view) {
  Numbers sizes;
  Numbers changes;
  Numbers levels;
  for (const Series* task : tasks) {
    Mean size;
    Mean level;
    Mean change;
    double before = 0;
    for (std::size_t row = 0; row < task->size(); ++row) {
      const double own = view.apply(task->y[row]) - dot(view.slopes, task->inputs(row));
      size.add(task->y[row]);
      level.add(own - (task->ordered() ? view.curve.at(task->time[row]) : 0));
      if (row > 0) change.add(std::abs(own - before));
      before = own;
    }
    levels.push_back(level.value());
    if (change.value() == 0) continue;
    sizes.push_back(std::abs(size.value()));
    changes.push_back(change.value());
  }
  Mean level;
  for (const double own : levels) level.add(own);
  view.level = level.value();
  Mean variance;
  for (const double own : levels) variance.add(std::pow(own - view.level, 2));
  view.level_deviation = std::sqrt(variance.value());
  if (changes.empty()) return;
  view.least_size = std::max(0.5 * quantile_of(sizes, 0.05), 1e-3 * quantile_of(changes, 0.5));
  view.most_size = std::ranges::max(sizes);
  Mean log_size;
  Mean log_change;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    log_size.add(sizes[i] = std::log(sizes[i] + view.least_size));
    log_change.add(changes[i] = std::log(changes[i]));
  }
  LeastSquares fit(1);
  for (std::size_t i = 0; i < sizes.size(); ++i)
    fit.add(std::array{sizes[i] - log_size.value()}, changes[i] - log_change.value());
  view.noise_power =
      std::clamp(fit.solve(std::array{0.5})[0], view.shift ? -1.0 : 0.0, view.shift ? 0.0 : 1.0);
  view.noise = std::exp(log_change.value() - view.noise_power * log_size.value());
}

/// A month starts within a tenth of a step of a whole number, and its middle is near a half.
std::size_t phase_of(double steps, std::size_t period) {
  return place_in_season(std::floor(steps + 0.25), period);
}

/// In units of a task's usual change. A short or noisy series cannot tell its own pattern, but many together
/// can.
Numbers pooled_season(std::size_t period, Tasks tasks, const View& view) {
  std::vector<Mean> means(period);
  for (const Series* task : tasks) {
    Numbers times;
    Numbers values;
    Mean size;
    for (std::size_t row = 0; row < task->size(); ++row) {
      times.push_back(task->steps[row] - task->steps.back());
      values.push_back(view.apply(task->y[row]) - dot(view.slopes, task->inputs(row)));
      size.add(task->y[row]);
    }
    const Season own(period, times, values);
    const double unit = view.usual_change(size.value());
    for (std::size_t step = 0; step < period; ++step) {
      // No one task may decide it.
      constexpr double most_changes = 8;
      const double value = own.unshrunk(static_cast<double>(step)) / unit;
      if (value != 0)
        means[(phase_of(task->steps.back(), period) + step) % period].add(
            std::clamp(value, -most_changes, most_changes));
    }
  }
  Numbers season;
  for (const Mean& mean : means) season.push_back(mean.value());
  return season;
}

double unexplained_share(Tasks tasks, const View& view) {
  Numbers shares;
  for (const Series* task : tasks) {
    const auto rest = [&](std::size_t row) {
      return view.apply(task->y[row]) - dot(view.slopes, task->inputs(row));
    };
    double whole = 0;
    double left = 0;
    for (std::size_t row = 1; row < task->size(); ++row) {
      const double change = rest(row) - rest(row - 1);
      whole += std::abs(change);
      left += std::abs(change - view.curve.at(task->time[row]) + view.curve.at(task->time[row - 1]));
    }
    if (whole > 0) shares.push_back(left / whole);
  }
  return shares.empty() ? 1 : std::clamp(quantile_of(shares, 0.5), 0.01, 1.0);
}

}  // namespace

double Curve::at(double time) const { return interpolate(values, place_among(knots, time)); }

double Curve::presence_at(double time) const { return interpolate(presence, place_among(knots, time)); }

View View::fit(const Frame& frame, Tasks tasks, std::optional<double> shift, bool with_curve) {
  View view{.shift = shift};
  if (with_curve) view.curve.knots = choose_knots(tasks);
  fit_shared(frame, tasks, view);
  fit_sizes(tasks, view);
  if (frame.period > 1) view.season = pooled_season(frame.period, tasks, view);
  // With a season, the curve and a task's own pattern would both claim it.
  if (!view.curve.knots.empty() && frame.period == 1) view.unexplained = unexplained_share(tasks, view);
  return view;
}

double View::apply(double y) const { return shift ? std::log(std::max(y, 0.0) + *shift) : y; }
double View::restore(double value) const { return shift ? std::exp(value) - *shift : value; }

double View::season_at(double steps) const { return season[phase_of(steps, season.size())]; }

double View::usual_change(double mean) const {
  // On the logarithmic scale, a task that is smaller or larger than any of training is a copy of the nearest.
  const double size = shift ? std::max(std::min(std::abs(mean), most_size), 2 * least_size) : std::abs(mean);
  return noise * std::pow(size + least_size, noise_power);
}

}  // namespace tanml::meta::detail
