#include "data/inputs/month_days.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <map>

#include "data/statistics.hpp"
#include "io/csv/date_text.hpp"

namespace tanml::meta::detail {
namespace {

/// Counted from the start of 1970.
int day_number(double date) {
  return static_cast<int>(std::clamp(std::floor(date / seconds_per_day), -1e7, 1e7));
}

/// For each of a task's days, its departure from the fortnight around it and from its day of the week, in
/// units of the task's usual departure.
void add_departures(const std::map<int, Mean>& days, std::map<int, Mean>& all) {
  constexpr int half_window = 7;
  const auto weekday = [](int day) { return static_cast<std::size_t>((day % 7 + 7) % 7); };
  std::map<int, double> departures;
  std::array<Numbers, 7> by_weekday;
  for (const auto& [day, mean] : days) {
    Numbers around;
    for (auto other = days.lower_bound(day - half_window);
         other != days.end() && other->first <= day + half_window; ++other)
      around.push_back(other->second.value());
    if (around.size() < half_window) continue;
    by_weekday[weekday(day)].push_back(departures[day] = mean.value() - quantile_of(around, 0.5));
  }
  for (Numbers& own : by_weekday) own = {quantile_of(own, 0.5)};
  Mean size;
  for (auto& [day, departure] : departures) size.add(std::abs(departure -= by_weekday[weekday(day)][0]));
  if (size.value() == 0) return;
  for (const auto& [day, departure] : departures) all[day].add(departure / size.value());
}

/// Of a sample of the tasks.
std::map<int, Mean> departures_by_day(std::span<const double> dates, std::span<const double> target,
                                      const TableData& table) {
  const std::size_t stride = 1 + table.peers.total(dates.size()) / 200'000;
  const std::size_t first = table.first_of_every(stride);
  std::vector<std::pair<int, Mean>> so_far;
  const auto add_own = [&] {
    std::map<int, Mean> departures(so_far.begin(), so_far.end());
    for (std::size_t task = first; task < table.tasks.size(); task += stride) {
      std::map<int, Mean> days;
      for (const std::size_t row : table.tasks[task].rows) {
        if (!std::isnan(target[row])) days[day_number(dates[row])].add(target[row]);
      }
      add_departures(days, departures);
    }
    so_far.assign(departures.begin(), departures.end());
  };
  table.peers.in_turn(add_own, so_far);
  return {so_far.begin(), so_far.end()};
}

}  // namespace

bool is_month_day(double date, int day) {
  using namespace std::chrono;
  // The third day from a month's end is three days before a first.
  const year_month_day counted{sys_days(days(day_number(date) + (day < 0 ? -day : 0)))};
  return static_cast<int>(static_cast<unsigned>(counted.day())) == std::max(day, 1);
}

std::vector<int> choose_month_days(std::span<const double> dates, std::span<const double> target,
                                   const TableData& table) {
  constexpr std::size_t most_days = 8;
  constexpr int most_from_end = 7;
  constexpr double least_standard_errors = 4;
  // Tasks share their luck by the calendar, so each date is one observation.
  std::map<int, Mean> departures = departures_by_day(dates, target, table);
  const auto standardised = [](const Mean& mean) { return mean.total / std::sqrt(mean.weight); };
  Numbers sizes;
  for (const auto& [day, mean] : departures) sizes.push_back(std::abs(standardised(mean)));
  const double deviation = quantile_of(sizes, 0.8) / 1.28;

  std::vector<int> chosen;
  while (chosen.size() < most_days) {
    std::pair best{least_standard_errors * deviation, 0};
    for (int day = -most_from_end; day <= 31; ++day) {
      Numbers own;
      for (const auto& [number, mean] : departures) {
        if (day != 0 && is_month_day(number * seconds_per_day, day)) own.push_back(standardised(mean));
      }
      // Two months in three must show it, which one holiday does not.
      const double sign = quantile_of(own, 0.5) < 0 ? -1 : 1;
      for (double& value : own) value *= sign;
      const double evidence = quantile_of(own, 0.33) * std::sqrt(static_cast<double>(own.size()));
      if (own.size() > 1 && evidence > best.first) best = {evidence, day};
    }
    if (best.second == 0) break;
    chosen.push_back(best.second);
    std::erase_if(departures, [&](const auto& entry) {
      return is_month_day(entry.first * seconds_per_day, best.second);
    });
  }
  return chosen;
}

}  // namespace tanml::meta::detail
