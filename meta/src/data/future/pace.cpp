#include "data/future/pace.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "io/csv/calendar.hpp"
#include "io/text.hpp"

namespace tanml::meta::detail {
namespace {

constexpr int saturday = 5;
/// A day or a time that has rows less often than this, beside the commonest, is closed.
constexpr double least_open_share = 0.2;

/// Of a second: a double holds no more of a date.
constexpr int clock_decimals = 6;

double to_decimals(double value, int decimals) {
  return parse_number(fmt::format("{:.{}f}", value, decimals)).value_or(value);
}

/// So that 0.1 after 0.2 is 0.3.
double rounded(double value, int digits) {
  return parse_number(fmt::format("{:.{}g}", value, digits)).value_or(value);
}

/// What `measure` gives for each time and its next, sorted.
template <class Measure>
Times gaps_of(std::span<const Times> tasks, const Measure& measure) {
  Times gaps;
  for (const Times& times : tasks) {
    for (std::size_t i = 1; i < times.size(); ++i) gaps.push_back(measure(times[i - 1], times[i]));
  }
  std::ranges::sort(gaps);
  return gaps;
}

double commonest(const Times& sorted) {
  double best = sorted.front();
  std::ptrdiff_t most = 0;
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto end = std::upper_bound(first, sorted.end(), *first);
    if (end - first > most) std::tie(most, best) = std::pair(end - first, *first);
    first = end;
  }
  return best;
}

Times month_days_of(std::span<const Times> tasks) {
  Times days;
  for (const Times& times : tasks) std::ranges::transform(times, std::back_inserter(days), month_day_of);
  std::ranges::sort(days);
  return days;
}

std::vector<MonthlySteps> monthly_candidates(std::span<const Times> tasks) {
  const auto months = static_cast<int>(
      commonest(gaps_of(tasks, [](double from, double to) { return month_of(to) - month_of(from); })));
  if (months == 0) return {};
  const Times days = month_days_of(tasks);
  using enum MonthlySteps::Day;
  return {{months, fixed, 31},
          {months, fixed, static_cast<int>(commonest(days))},
          {months, first_working},
          {months, last_working}};
}

std::vector<TwiceMonthly> twice_monthly_candidates(std::span<const Times> tasks) {
  const Times days = month_days_of(tasks);
  const auto early = static_cast<int>(days[days.size() / 4]);
  const auto late = static_cast<int>(days[3 * days.size() / 4]);
  if (early == late) return {};
  return {{{early, 31}}, {{early, late}}};
}

std::optional<NumberedPeriods> fit_numbered_periods(std::span<const Times> tasks, double scale) {
  Times lasts = gaps_of(tasks, [scale](double earlier, double later) {
    const double from = std::round(scale * earlier);
    const double to = std::round(scale * later);
    const bool new_year = from > 100'000 && from < 300'000 && to == 100 * std::floor(from / 100) + 101;
    return new_year ? std::fmod(from, 100) : 0;
  });
  std::erase(lasts, 0);
  return lasts.empty() ? std::nullopt
                       : std::optional(NumberedPeriods{static_cast<int>(commonest(lasts)), scale});
}

std::optional<Timetable> fit_timetable(std::span<const Times> tasks) {
  // One day cannot show that a time is closed.
  const auto spans_days = [](const Times& times) {
    return !times.empty() && day_of(times.back()) != day_of(times.front());
  };
  if (std::ranges::none_of(tasks, spans_days)) return std::nullopt;
  std::array<double, 7> days_seen{};
  std::array<double, 7> days_passed{};
  std::map<double, double> clocks;
  for (const Times& times : tasks) {
    if (times.empty()) continue;
    const auto days = (day_of(times.back()) - day_of(times.front())).count() + 1;
    for (int i = 0; i < 7; ++i)
      days_passed[(weekday_of(times.front()) + i) % 7] += std::floor(static_cast<double>(days + 6 - i) / 7);
    for (std::size_t i = 0; i < times.size(); ++i) {
      ++clocks[clock_of(times[i])];
      if (i == 0 || day_of(times[i]) != day_of(times[i - 1])) ++days_seen[weekday_of(times[i])];
    }
  }
  Timetable timetable;
  const double busiest = std::ranges::max(days_seen);
  const bool no_weekend = days_seen[saturday] + days_seen[saturday + 1] == 0;
  for (int day = 0; day < 7; ++day) {
    // One absence may be chance, but hardly that of a whole weekend.
    const double evidence = day >= saturday && no_weekend ? 1 : 2;
    timetable.weekdays[day] = days_passed[day] < evidence || days_seen[day] >= least_open_share * busiest;
  }
  double most = 0;
  for (const auto& [clock, count] : clocks) most = std::max(most, count);
  for (const auto& [clock, count] : clocks) {
    if (count >= std::max(2.0, least_open_share * most)) timetable.clocks.push_back(clock);
  }
  return timetable.clocks.empty() ? std::nullopt : std::optional(timetable);
}

}  // namespace

double EvenSteps::next(double time) const {
  const double sum = time + step;
  return sum == std::round(sum) ? sum : dated ? to_decimals(sum, clock_decimals) : rounded(sum, 15);
}

std::string EvenSteps::describe() const {
  const char* const remark = regular ? "" : " (the median gap, as the times are irregular)";
  if (!dated) return fmt::format("steps of {}{}", step, remark);
  for (const auto& [name, seconds] :
       {std::pair{"week", 7 * seconds_per_day}, {"day", seconds_per_day}, {"hour", 3600}, {"minute", 60}}) {
    if (step == seconds) return fmt::format("{}s{}", name, remark);
    if (std::fmod(step, seconds) == 0) return fmt::format("steps of {} {}s{}", step / seconds, name, remark);
  }
  return fmt::format("steps of {} s{}", step, remark);
}

double MonthlySteps::next(double time) const {
  const int month = month_of(time) + months;
  const double first = start_of_month(month);
  const double last = start_of_month(month + 1) - seconds_per_day;
  double date = day == Day::fixed           ? std::min(first + (month_day - 1) * seconds_per_day, last)
                : day == Day::first_working ? first
                                            : last;
  while (day != Day::fixed && weekday_of(date) >= saturday)
    date += day == Day::first_working ? seconds_per_day : -seconds_per_day;
  return date + clock_of(time);
}

std::string MonthlySteps::describe() const {
  const std::string unit = months == 1    ? "month"
                           : months == 3  ? "quarter"
                           : months == 12 ? "year"
                                          : fmt::format("{}-month period", months);
  if (day == Day::fixed) return unit + (month_day == 31 ? " ends" : "s");
  return fmt::format("the {} working day of each {}", day == Day::first_working ? "first" : "last", unit);
}

double TwiceMonthly::next(double time) const {
  const double early = MonthlySteps{.months = 0, .month_day = month_days[0]}.next(time);
  const double late = MonthlySteps{.months = 0, .month_day = month_days[1]}.next(time);
  return time < early ? early : time < late ? late : MonthlySteps{.month_day = month_days[0]}.next(time);
}

std::string TwiceMonthly::describe() const {
  return fmt::format("days {} and {} of each month", month_days[0], month_days[1]);
}

double NumberedPeriods::next(double time) const {
  const double code = std::round(scale * time);
  return (std::fmod(code, 100) < per_year ? code + 1 : 100 * std::floor(code / 100) + 101) / scale;
}

std::string NumberedPeriods::describe() const {
  return fmt::format("periods numbered up to {} a year", per_year);
}

double RoundedParts::next(double time) const {
  return to_decimals((std::round(time * parts) + 1) / parts, decimals);
}

std::string RoundedParts::describe() const { return fmt::format("steps of 1/{}", parts); }

double Timetable::next(double time) const {
  double midnight = time - clock_of(time);
  const auto later = std::ranges::upper_bound(clocks, clock_of(time));
  if (later != clocks.end() && weekdays[weekday_of(time)]) return midnight + *later;
  do {
    midnight += seconds_per_day;
  } while (!weekdays[weekday_of(midnight)]);
  return midnight + clocks.front();
}

std::string Timetable::describe() const {
  std::vector<std::string_view> names;
  for (std::size_t day = 0; day < weekdays.size(); ++day) {
    if (weekdays[day]) names.emplace_back(weekday_names[day]);
  }
  const bool working = names.size() == 5 && !weekdays[saturday] && !weekdays[saturday + 1];
  const std::string days = working             ? "working days"
                           : names.size() == 7 ? "days"
                                               : fmt::format("days ({})", fmt::join(names, ", "));
  return clocks.size() == 1 ? days : fmt::format("{} with {} times each", days, clocks.size());
}

Pace Pace::fit(std::span<const Times> tasks, bool dated) {
  const Times gaps = gaps_of(tasks, [dated](double from, double to) {
    const double gap = to - from;
    return gap == std::round(gap) ? gap : dated ? to_decimals(gap, clock_decimals - 1) : rounded(gap, 9);
  });
  const double step = commonest(gaps);
  std::vector<Rule> candidates;
  if (dated) std::ranges::copy(monthly_candidates(tasks), std::back_inserter(candidates));
  candidates.emplace_back(EvenSteps{step, dated});
  if (dated) {
    if (const auto timetable = fit_timetable(tasks)) candidates.emplace_back(*timetable);
    std::ranges::copy(twice_monthly_candidates(tasks), std::back_inserter(candidates));
  } else {
    for (const double scale : {1, 100}) {
      if (const auto periods = fit_numbered_periods(tasks, scale)) candidates.emplace_back(*periods);
    }
    for (int decimals = 2; step < 0.5 && decimals <= 12; ++decimals) {
      for (const double parts : {12, 52}) candidates.emplace_back(RoundedParts{parts, decimals});
    }
  }

  Pace best(EvenSteps{gaps[gaps.size() / 2], dated, /*regular=*/false});
  // Among a few gaps, a third may be alike by chance.
  std::size_t most = std::max(3 * gaps.size() / 10, std::min<std::size_t>(gaps.size() / 2, 6));
  for (const Rule& rule : candidates) {
    const std::size_t hits = Pace(rule).count_hits(tasks);
    if (hits > most) std::tie(most, best) = std::pair(hits, Pace(rule));
  }
  return best;
}

Pace Pace::for_task(const Times& times, bool dated) const {
  const std::span<const Times> task(&times, 1);
  const std::size_t hits = count_hits(task);
  if (hits + 1 >= times.size()) return *this;
  Pace own = fit(task, dated);
  // A rule that is fitted to a few gaps can explain one of them by chance.
  return 2 * hits + 1 < times.size() || own.count_hits(task) > hits + 1 ? own : *this;
}

double Pace::next(double time) const {
  return std::visit([time](const auto& rule) { return rule.next(time); }, rule_);
}

std::string Pace::describe() const {
  return std::visit([](const auto& rule) { return rule.describe(); }, rule_);
}

std::size_t Pace::count_hits(std::span<const Times> tasks) const {
  // Against the rounding of a sum.
  const auto* even = std::get_if<EvenSteps>(&rule_);
  const double tolerance = even && even->step != std::round(even->step) ? 1e-4 * even->step : 0;
  std::size_t hits = 0;
  for (const Times& times : tasks) {
    for (std::size_t i = 1; i < times.size(); ++i)
      hits += std::abs(next(times[i - 1]) - times[i]) <= tolerance ? 1 : 0;
  }
  return hits;
}

}  // namespace tanml::meta::detail
