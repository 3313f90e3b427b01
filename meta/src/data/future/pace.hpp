// How a task's times go on. Dates are those of the task's own clock.
#pragma once

#include <array>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace tanml::meta::detail {

/// One task's different times, rising.
using Times = std::vector<double>;

struct EvenSteps {
  double step = 1;
  bool dated = false;
  /// Else it is only the median gap.
  bool regular = true;

  double next(double time) const;
  std::string describe() const;
};

struct MonthlySteps {
  enum class Day { fixed, first_working, last_working };

  int months = 1;
  Day day = Day::fixed;
  /// For a fixed day. A month that is too short gives its last.
  int month_day = 1;

  double next(double time) const;
  std::string describe() const;
};

/// On two days of each month, such as the 15th and the last.
struct TwiceMonthly {
  std::array<int, 2> month_days{};

  double next(double time) const;
  std::string describe() const;
};

/// Numbers such as 202352 or 2023.12, which hold a year and the number of a week or a month.
struct NumberedPeriods {
  int per_year = 52;
  /// What makes them whole.
  double scale = 1;

  double next(double time) const;
  std::string describe() const;
};

/// Numbers such as 2015.083, which hold a year and a rounded part of it.
struct RoundedParts {
  double parts = 12;
  int decimals = 3;

  double next(double time) const;
  std::string describe() const;
};

/// Some times of day, on some days of the week.
struct Timetable {
  std::array<bool, 7> weekdays{};
  Times clocks{};

  double next(double time) const;
  std::string describe() const;
};

class Pace {
 public:
  /// The simplest of those that lead from the most times to their next. Some task must have two.
  static Pace fit(std::span<const Times> tasks, bool dated);
  /// This one, unless the task's own times speak against it.
  Pace for_task(const Times& times, bool dated) const;

  double next(double time) const;
  /// Such as "working days".
  std::string describe() const;

 private:
  using Rule = std::variant<EvenSteps, MonthlySteps, TwiceMonthly, NumberedPeriods, RoundedParts, Timetable>;

  explicit Pace(Rule rule) : rule_(std::move(rule)) {}
  std::size_t count_hits(std::span<const Times> tasks) const;

  Rule rule_;
};

}  // namespace tanml::meta::detail
