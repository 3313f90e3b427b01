#include "settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "common/command.hpp"
#include "tanml/meta/io.hpp"
#include "tanml/meta/table.hpp"

namespace tanml::apps::bo {
namespace {

using kernels::Optimizer, kernels::SettingKind;
using meta::in_quotes;

[[noreturn]] void refuse_setting(std::string_view text, std::string_view cause) {
  throw Error(fmt::format("{} {}", in_quotes(text), cause));
}

/// The numbers that a text may stand for: "1,000" and "1.000" are each 1 or 1000.
std::vector<double> readings_of(std::string text) {
  std::ranges::replace(text, ',', '.');
  std::vector<double> numbers;
  const auto read = [&] {
    if (const auto number = meta::parse_decimal<double>(text)) numbers.push_back(*number);
  };
  read();
  if (text.size() > 4 && text[text.size() - 4] == '.' && !text.starts_with('0')) {
    std::erase(text, '.');
    read();
  }
  return numbers;
}

/// Whether a cell may be the option, after its way through our own CSV and a spreadsheet.
bool may_be(std::string_view cell, std::string_view option) {
  if (cell.starts_with('\'') && !option.starts_with('\'')) cell.remove_prefix(1);
  const auto number = meta::parse_decimal<double>(option);
  return number ? std::ranges::count(readings_of(std::string(cell)), *number) > 0
                : meta::caseless(cell) == meta::caseless(option);
}

}  // namespace

Setting Setting::from_bound(std::string_view text) {
  constexpr std::string_view forms = "is not of the form NAME=LO:HI, NAME=int:LO:HI or NAME=log:LO:HI";
  const std::size_t equals = text.rfind('=');
  if (equals == 0 || equals == std::string_view::npos) refuse_setting(text, forms);
  Setting setting{.name = std::string(text.substr(0, equals))};
  std::string_view range = text.substr(equals + 1);
  if (range.starts_with("int:")) setting.kind = SettingKind::integer;
  if (range.starts_with("log:")) setting.kind = SettingKind::logarithmic;
  if (setting.kind != SettingKind::continuous) range.remove_prefix(4);
  if (std::ranges::count(range, ':') != 1) refuse_setting(text, forms);

  const std::size_t colon = range.find(':');
  const auto low = meta::parse_decimal<double>(range.substr(0, colon));
  const auto high = meta::parse_decimal<double>(range.substr(colon + 1));
  const double limit = setting.kind == SettingKind::integer ? Optimizer::max_integer : 1e100;
  if (!low || !high || std::max(std::abs(*low), std::abs(*high)) > limit)
    refuse_setting(text,
                   fmt::format("needs a number on each side of the colon, from {:g} to {:g}", -limit, limit));
  if (*low > *high) refuse_setting(text, fmt::format("is reversed: write {}:{}", *high, *low));
  if (*low == *high) refuse_setting(text, "leaves nothing to choose: leave a fixed setting out");
  if (setting.kind == SettingKind::integer && (*low != std::round(*low) || *high != std::round(*high)))
    refuse_setting(text, "needs whole numbers");
  if (setting.kind == SettingKind::logarithmic && *low <= 0)
    refuse_setting(text, "needs numbers above 0: write the values themselves, as in log:0.001:10");
  setting.bound = {*low, *high};
  return setting;
}

Setting Setting::from_choice(std::string_view text) {
  const std::size_t equals = text.find('=', 1);
  if (equals == std::string_view::npos) refuse_setting(text, "is not of the form NAME=A,B,...");
  if (!meta::is_utf8(text)) refuse_setting(text, "is not UTF-8");
  Setting setting{.name = std::string(text.substr(0, equals)), .kind = SettingKind::categorical};
  for (const std::string& option : meta::split_at_commas(text.substr(equals + 1))) {
    if (option.empty()) refuse_setting(text, "has an empty option");
    if (std::ranges::count(setting.options, option) > 0)
      refuse_setting(text, fmt::format("has {} twice", in_quotes(option)));
    const auto number = meta::parse_decimal<double>(option);
    if (number && std::ranges::count(setting.options, number, meta::parse_decimal<double>) > 0)
      refuse_setting(text,
                     fmt::format("has the number {} twice, and tables do not keep its spelling", *number));
    setting.options.push_back(option);
  }
  if (setting.options.size() < 2) refuse_setting(text, "leaves nothing to choose: leave a fixed setting out");
  setting.bound = {0, static_cast<double>(setting.options.size() - 1)};
  return setting;
}

std::optional<double> Setting::option_in(const std::string& cell) const {
  auto found = std::ranges::find(options, cell);
  const auto fits = std::bind_front(may_be, cell);
  if (found == options.end() && std::ranges::count_if(options, fits) == 1)
    found = std::ranges::find_if(options, fits);
  if (found == options.end()) return std::nullopt;
  return static_cast<double>(found - options.begin());
}

std::string Setting::text_of(double value) const {
  if (is_categorical()) return options.at(static_cast<std::size_t>(value));
  if (kind == SettingKind::integer) return fmt::to_string(std::llround(value));
  const double extra_digits = std::log10(std::max(-bound.low, bound.high) / (bound.high - bound.low));
  const std::string text =
      fmt::format("{:.{}g}", value, std::clamp(7 + static_cast<int>(extra_digits), 7, 17));
  return fmt::to_string(std::clamp(meta::parse_decimal<double>(text).value_or(value), bound.low, bound.high));
}

void check_settings(const Settings& settings, const std::string& target) {
  if (settings.empty()) throw UsageError("--bound or --choice is required");
  if (settings.size() > Optimizer::max_dimensions) {
    throw UsageError(fmt::format("there are {} bounds and choices, but the limit is {}", settings.size(),
                                 Optimizer::max_dimensions));
  }
  std::vector<std::string> names{target};
  std::size_t options = 0;
  for (const Setting& setting : settings) {
    if (std::ranges::any_of(names, std::bind_front(meta::same_name, setting.name))) {
      throw UsageError(fmt::format("{}: {} is the target, or has a bound already",
                                   setting.is_categorical() ? "--choice" : "--bound",
                                   in_quotes(setting.name)));
    }
    names.push_back(setting.name);
    options += setting.options.size();
  }
  if (options > Optimizer::max_options) {
    throw UsageError(fmt::format("--choice: there are {} options in all, but the limit is {}", options,
                                 Optimizer::max_options));
  }
}

}  // namespace tanml::apps::bo
