#include "report/scale.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <limits>

#include "tanml/autodiff/error.hpp"

namespace tanml::apps::report {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// The difference of two ends must be finite too.
constexpr double largest = 1e300;

std::string with_minus_sign(std::string number) {
  return number.starts_with('-') ? "−" + number.substr(1) : std::move(number);
}

std::string power_of_ten(int exponent) {
  static constexpr std::array digits{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text = "10";
  for (const char digit : std::to_string(exponent)) text += digit == '-' ? "⁻" : digits.at(digit - '0');
  return text;
}

std::vector<Tick> linear_ticks(double low, double high, double wanted, double least_step = 0) {
  const double rough = std::max((high - low) / wanted, least_step);
  const double unit = std::pow(10, std::floor(std::log10(rough)));
  const double step = unit * (rough > 7 * unit ? 10 : rough > 3 * unit ? 5 : rough > 1.4 * unit ? 2 : 1);
  const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(step) + 1e-9)));
  const bool plain = decimals <= 5 && std::max(-low, high) < 1e7;

  std::vector<Tick> ticks;
  const auto last = std::llround(std::floor(high / step + 1e-9));
  for (auto multiple = std::llround(std::ceil(low / step - 1e-9)); multiple <= last; ++multiple) {
    const double value = static_cast<double>(multiple) * step;
    const std::string label = plain ? fmt::format("{:.{}f}", value, decimals) : fmt::format("{:.12g}", value);
    ticks.push_back({value, with_minus_sign(label)});
  }
  return ticks;
}

/// On whole years, months, Mondays, days or times of the day.
std::vector<Tick> date_ticks(double low, double high, double wanted) {
  using namespace std::chrono;
  constexpr double hour = 3600;
  constexpr double day = 24 * hour;
  constexpr double mean_year = 365.2425 * day;
  const auto date_at = [&](double time) {
    return year_month_day(sys_days(days(std::lround(std::floor(time / day)))));
  };
  const auto start_of = [&](year_month month) {
    return day * static_cast<double>(sys_days(month / 1).time_since_epoch().count());
  };
  const double rough = (high - low) / wanted;
  std::vector<Tick> ticks;
  if (rough > mean_year / 2) {
    ticks = linear_ticks(1970 + low / mean_year, 1970 + high / mean_year, wanted, 1);
    for (Tick& tick : ticks) tick.value = (tick.value - 1970) * mean_year;
  } else if (rough > 14 * day) {
    const unsigned stride = rough > 92 * day ? 6 : rough > 61 * day ? 3 : rough > 31 * day ? 2 : 1;
    for (year_month month = date_at(low).year() / January; start_of(month) <= high; month += months(stride)) {
      if (start_of(month) >= low)
        ticks.push_back(
            {start_of(month), fmt::format("{:%b %Y}", fmt::gmtime(std::lround(start_of(month))))});
    }
  } else {
    constexpr std::array steps{1.0,      5.0,      15.0,      60.0, 300.0,   900.0,   hour,
                               3 * hour, 6 * hour, 12 * hour, day,  2 * day, 7 * day, 14 * day};
    constexpr double monday = 4 * day;
    const double step = *std::ranges::lower_bound(steps, rough);
    for (auto i = std::llround(std::ceil((low - monday) / step));
         monday + static_cast<double>(i) * step <= high; ++i) {
      const double time = monday + static_cast<double>(i) * step;
      const char* const form = std::fmod(time, day) == 0 ? "{:%d %b}" : step < 60 ? "{:%T}" : "{:%R}";
      ticks.push_back({time, fmt::format(fmt::runtime(form), fmt::gmtime(std::lround(time)))});
    }
  }
  return ticks;
}

}  // namespace

Scale::Scale(const Axis& axis, std::span<const double> values, double padding)
    : log_(axis.log), kind_(axis.ticks), low_(infinity), high_(-infinity) {
  const auto usable = [&](double value) { return std::abs(transformed(value)) <= largest; };
  if (!usable(axis.low.value_or(1)) || !usable(axis.high.value_or(1)) ||
      axis.low.value_or(-infinity) >= axis.high.value_or(infinity)) {
    throw Error(
        fmt::format("the axis \"{}\" needs finite ends in order, above 0 if it is a log axis", axis.label));
  }
  for (const double value : values) {
    if (!usable(value)) continue;
    low_ = std::min(low_, transformed(value));
    high_ = std::max(high_, transformed(value));
  }
  if (low_ > high_) low_ = high_ = 0;
  if (axis.low) low_ = transformed(*axis.low);
  if (axis.high) high_ = transformed(*axis.high);

  const double size = std::max({std::abs(low_), std::abs(high_), log_ ? 1 : 1 / largest});
  const bool spread = high_ - low_ > 1e-10 * size;
  const double room = spread                    ? padding * (high_ - low_)
                      : (log_ || size < 1e-290) ? 1
                      : kind_ == Ticks::dates   ? 86'400
                                                : size / 2;
  if (!spread && axis.low) high_ = low_;
  if (!spread && axis.high) low_ = high_;
  if (!axis.low || (!spread && axis.high)) low_ -= room;
  if (!axis.high) high_ += room;
}

double Scale::transformed(double value) const {
  if (!log_) return value;
  return value <= 0 ? -infinity : std::log10(value);
}

double Scale::restored(double value) const { return log_ ? std::pow(10, value) : value; }

double Scale::position(double value) const {
  return std::clamp((transformed(value) - low_) / (high_ - low_), -50.0, 50.0);
}

std::vector<Tick> Scale::ticks(double wanted) const {
  wanted = std::max(wanted, 3.0);
  if (log_ && high_ - low_ >= 1) return log_ticks(wanted);
  if (kind_ == Ticks::dates) return date_ticks(low(), high(), wanted);
  return linear_ticks(low(), high(), wanted, kind_ == Ticks::whole_numbers ? 1 : 0);
}

std::vector<Tick> Scale::log_ticks(double wanted) const {
  const double per_decade = wanted / (high_ - low_);
  const std::vector<double> leads = per_decade >= 2.4   ? std::vector{1.0, 2.0, 5.0}
                                    : per_decade >= 1.5 ? std::vector{1.0, 3.0}
                                                        : std::vector{1.0};
  const int stride = std::max(1, static_cast<int>(std::ceil(0.75 / per_decade)));
  const bool plain = leads.size() > 1 || (low_ > -4 && high_ < 5);

  std::vector<Tick> ticks;
  for (auto exponent = static_cast<int>(std::floor(low_)); exponent <= high_ + 1e-9; ++exponent) {
    if (exponent % stride != 0) continue;
    for (const double lead : leads) {
      const double value = lead * std::pow(10, exponent);
      if (std::abs(position(value) - 0.5) > 0.5 + 1e-9) continue;
      ticks.push_back({value, plain ? fmt::format("{:g}", value) : power_of_ten(exponent)});
    }
  }
  return ticks;
}

}  // namespace tanml::apps::report
