#include "history/season.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/statistics.hpp"

namespace tanml::meta::detail {
namespace {

/// Less the mean of the season around each. Near the ends that mean goes on along its slope.
Numbers detrended(double period, std::span<const double> times, std::span<const double> values) {
  Numbers sums{0};
  std::partial_sum(values.begin(), values.end(), std::back_inserter(sums));
  // The mean over a season, in which a row on either edge counts half.
  const auto around = [&](double centre) {
    Mean mean;
    for (const double half : {period / 2 - 0.25, period / 2 + 0.25}) {
      const auto begin = std::ranges::lower_bound(times, centre - half) - times.begin();
      const auto end = std::ranges::upper_bound(times, centre + half) - times.begin();
      mean.total += sums[end] - sums[begin];
      mean.weight += static_cast<double>(end - begin);
    }
    return mean;
  };
  const double first = times.front() + (period - 1) / 2;
  const double last = std::max(first, times.back() - (period - 1) / 2);
  const double length = std::min(period, last - first);
  const auto slope_from = [&](double start) {
    const Mean a = around(start);
    const Mean b = around(start + length);
    return length >= period / 2 && a.weight > 0 && b.weight > 0 ? (b.value() - a.value()) / length : 0;
  };
  const double early = slope_from(first);
  const double late = slope_from(last - length);
  Numbers rest;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double centre = std::clamp(times[i], first, last);
    rest.push_back(values[i] - around(centre).value() -
                   (times[i] - centre) * (times[i] < centre ? early : late));
  }
  return rest;
}

Numbers centred_values(const std::vector<Mean>& means) {
  Mean all;
  for (const Mean& mean : means) all.add(mean.value(), mean.weight > 0 ? 1 : 0);
  Numbers values;
  for (const Mean& mean : means) values.push_back(mean.weight > 0 ? mean.value() - all.value() : 0);
  return values;
}

}  // namespace

std::size_t place_in_season(double steps, std::size_t period) {
  // fmod is slow, so it is kept for numbers that no integer holds.
  const auto length = static_cast<std::int64_t>(period);
  const auto whole = static_cast<std::int64_t>(
      std::abs(steps) < 1e18 ? steps : std::fmod(steps, static_cast<double>(period)));
  const std::int64_t rest = whole % length;
  return static_cast<std::size_t>(rest < 0 ? rest + length : rest);
}

Season::Season(std::size_t period, std::span<const double> times, std::span<const double> values)
    : mean_(period), recent_(period), last_(period) {
  const auto length = static_cast<double>(period);
  if (period == 1 || times.empty() || times.back() - times.front() < length - 1.5) return;
  const Numbers rest = detrended(length, times, values);
  std::vector<Mean> means(period);
  std::vector<Mean> recent(period);
  for (std::size_t i = 0; i < times.size(); ++i) {
    means[phase(times[i])].add(rest[i]);
    recent[phase(times[i])].add(rest[i], std::exp(0.5 * times[i] / length) + 1e-9);
    last_[phase(times[i])] = rest[i];
  }
  mean_ = centred_values(means);
  recent_ = centred_values(recent);
  // James and Stein's factor: the share of the pattern's variance that noise does not explain.
  double within = 0;
  double between = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double own = mean_[phase(times[i])];
    within += (rest[i] - own) * (rest[i] - own);
    between += own * own;
  }
  const auto phases =
      static_cast<double>(std::ranges::count_if(means, [](const Mean& mean) { return mean.weight > 0; }));
  const double freedom = static_cast<double>(times.size()) - phases;
  if (freedom >= phases / 2 && between > 0)
    strength_ = std::max(0.0, 1 - within / freedom * (phases - 1) / between);
}

std::size_t Season::phase(double time) const { return place_in_season(std::round(time), mean_.size()); }

std::array<double, 4> Season::others(double time) const {
  const std::size_t own = phase(time);
  return {mean_[own], recent_[own], last_[own],
          strength_ * (mean_[phase(time - 1)] + mean_[phase(time + 1)]) / 2};
}

}  // namespace tanml::meta::detail
