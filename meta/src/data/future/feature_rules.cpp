#include "data/future/feature_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/csv/calendar.hpp"

namespace tanml::meta::detail {
namespace {

/// The values that a task has of one feature, each after its time.
using TimedValues = std::vector<std::pair<double, double>>;

TimedValues course_of(const std::vector<double>& times, const std::vector<double>& values, const Rows& rows) {
  TimedValues course;
  for (const std::size_t row : rows) {
    if (!std::isnan(values[row])) course.emplace_back(times[row], values[row]);
  }
  return course;
}

/// Of the tasks that have so many values, nearly all must pass.
bool holds_for_most(std::span<const TimedValues> courses, std::size_t least_values,
                    bool (*passes)(const TimedValues&)) {
  std::size_t tried = 0;
  std::size_t passed = 0;
  for (const TimedValues& course : courses) {
    if (course.size() < least_values) continue;
    ++tried;
    passed += passes(course) ? 1 : 0;
  }
  return tried > 0 && 20 * passed >= 19 * tried;
}

bool is_constant(const TimedValues& course) {
  return std::ranges::all_of(course, [&](const auto& point) { return point.second == course[0].second; });
}

/// Through the first value and the last.
double on_line(const TimedValues& course, double time) {
  const auto& [start, first] = course.front();
  const auto& [end, last] = course.back();
  return end > start ? std::lerp(first, last, (time - start) / (end - start)) : missing;
}

/// An age is rounded, and months are of different lengths.
bool is_straight(const TimedValues& course) {
  const double tolerance = 0.03 * std::abs(course.back().second - course.front().second);
  return tolerance > 0 && std::ranges::all_of(course, [&](const auto& point) {
           return std::abs(on_line(course, point.first) - point.second) <= tolerance;
         });
}

/// A place in a cycle, such as the day of the week.
struct CyclePlace {
  std::string description;
  std::function<double(double)> of;
};

std::vector<CyclePlace> places_for(bool dated) {
  constexpr int longest_cycle = 60;
  if (dated) {
    return {{"follows the day of the week", weekday_of},
            {"follows the time of day", clock_of},
            {"follows the month", [](double time) { return month_of(time) % 12; }},
            {"follows the day of the month", month_day_of}};
  }
  std::vector<CyclePlace> places;
  for (int length = 2; length <= longest_cycle; ++length) {
    places.push_back({fmt::format("repeats every {}", length),
                      [length](double time) { return time - length * std::floor(time / length); }});
  }
  return places;
}

/// Each task must have one value for each place, and places must have come round again often enough to show
/// it.
bool follows(std::span<const TimedValues> courses, const CyclePlace& place) {
  constexpr std::size_t least_returns = 12;
  std::size_t returns = 0;
  for (const TimedValues& course : courses) {
    if (is_constant(course)) continue;
    std::map<double, double> values;
    double previous = missing;
    for (const auto& [time, value] : course) {
      const auto [entry, added] = values.try_emplace(place.of(time), value);
      if (entry->second != value) return false;
      returns += !added && value != previous ? 1 : 0;
      previous = value;
    }
  }
  return returns >= least_returns;
}

}  // namespace

FeatureRules::FeatureRules(const TableData& table, std::span<const Rows> tasks)
    : table_(table), times_(table.column(*table.columns.order).local_times()) {
  for (const std::string& name : table.columns.features)
    rules_.push_back(name == table.columns.order ? Rule{} : find_rule(name, tasks));
}

FeatureRules::Rule FeatureRules::find_rule(const std::string& name, std::span<const Rows> tasks) const {
  constexpr std::size_t most_tasks = 2000;
  const auto course = [this, &values = table_.column(name).values](const Rows& rows) {
    return course_of(times_, values, rows);
  };
  std::vector<TimedValues> courses;
  for (std::size_t task = 0; task < tasks.size(); task += tasks.size() / most_tasks + 1)
    courses.push_back(course(tasks[task]));

  // A value that is given once, as an age at admission often is, counts as constant.
  const bool single = std::ranges::all_of(courses, [](const TimedValues& own) { return own.size() < 2; });
  if (single || holds_for_most(courses, 2, is_constant)) {
    return {"keeps each task's value", [course](const Rows& rows) -> Curve {
              const TimedValues own = course(rows);
              return [last = own.empty() ? missing : own.back().second](double) { return last; };
            }};
  }
  for (const CyclePlace& place : places_for(table_.is_dated())) {
    if (!follows(courses, place)) continue;
    return {place.description, [course, place](const Rows& rows) -> Curve {
              std::map<double, double> values;
              for (const auto& [time, value] : course(rows)) values[place.of(time)] = value;
              return [values, place](double time) {
                const auto found = values.find(place.of(time));
                return found == values.end() ? missing : found->second;
              };
            }};
  }
  if (table_.columns.kinds.at(name) == ColumnKind::category || !holds_for_most(courses, 4, is_straight))
    return {};
  return {"goes on in a straight line", [course](const Rows& rows) -> Curve {
            const TimedValues own = course(rows);
            const bool whole = std::ranges::all_of(
                own, [](const auto& point) { return point.second == std::round(point.second); });
            const bool signed_values =
                std::ranges::any_of(own, [](const auto& point) { return point.second < 0; });
            return [own, whole, least = signed_values ? -max_magnitude : 0](double time) {
              const double value =
                  own.empty() ? missing : std::clamp(on_line(own, time), least, max_magnitude);
              return whole ? std::round(value) : value;
            };
          }};
}

void FeatureRules::fill(const Rows& known, std::span<RowValues> later) const {
  const std::size_t order = table_.place_of(*table_.columns.order);
  for (std::size_t feature = 0; feature < rules_.size(); ++feature) {
    if (!rules_[feature].for_task) continue;
    const Curve curve = rules_[feature].for_task(known);
    for (RowValues& row : later) {
      if (std::isnan(row.values[feature])) row.values[feature] = curve(row.values[order] + row.zone);
    }
  }
}

}  // namespace tanml::meta::detail
