#include "forecast_flags.hpp"

#include <fmt/format.h>

#include "tanml/meta/io.hpp"

namespace tanml::apps {

std::size_t parse_count(const std::string& text, std::size_t least, std::size_t most) {
  const std::optional<std::size_t> count = meta::parse_decimal<std::size_t>(text);
  if (!count || *count < least || *count > most)
    throw Error(fmt::format("{} is no whole number from {} to {}", meta::in_quotes(text), least, most));
  return *count;
}

Option add_horizon_flag(Command& command, std::size_t& horizon, const std::string& help) {
  const auto read = [&horizon](const std::string& text) {
    horizon = parse_count(text, 1, meta::Table::most_horizon);
  };
  return command.option("--horizon", read, help).value_name("H");
}

void add_distribution_flags(Command& command, meta::PredictOptions& options) {
  command.option("--level", options.level, "The share of values that lower and upper are to hold")
      .value_name("P");
  command.option("--quantiles", options.quantiles, "Add a column for each, such as 0.1,0.5,0.9")
      .value_name("Q,...");
}

void check_shares(const meta::PredictOptions& options) {
  const auto check = [](const char* flag, double share) {
    if (!(share > 0 && share < 1))
      throw UsageError(fmt::format("{} has {}, but must be above 0 and below 1", flag, share));
  };
  check("--level", options.level);
  for (const double level : options.quantiles) check("--quantiles", level);
}

}  // namespace tanml::apps
