#include "report/scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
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

std::vector<Tick> linear_ticks(double low, double high, double wanted) {
  const double rough = (high - low) / wanted;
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

}  // namespace

Scale::Scale(const Axis& axis, std::span<const double> values, double padding)
    : log_(axis.log), low_(infinity), high_(-infinity) {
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
  const double room = spread ? padding * (high_ - low_) : (log_ || size < 1e-290) ? 1 : size / 2;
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
  return log_ && high_ - low_ >= 1 ? log_ticks(wanted) : linear_ticks(low(), high(), wanted);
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
