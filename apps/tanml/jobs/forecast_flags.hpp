#pragma once

#include "common/command.hpp"
#include "tanml/meta/forecast.hpp"

namespace tanml::apps {

std::size_t parse_count(const std::string& text, std::size_t least, std::size_t most);

Option add_horizon_flag(Command& command, std::size_t& horizon, const std::string& help);
/// --level and --quantiles.
void add_distribution_flags(Command& command, meta::PredictOptions& options);
/// Throws a UsageError unless they are shares.
void check_shares(const meta::PredictOptions& options);

}  // namespace tanml::apps
