#pragma once

#include "common/command.hpp"
#include "tanml/meta/forecast.hpp"

namespace tanml::apps {

Option add_horizon_flag(Command& command, std::size_t& horizon, const std::string& help);
/// --level and --quantiles.
void add_distribution_flags(Command& command, meta::PredictOptions& options);
/// Throws a UsageError unless they are shares.
void check_shares(const meta::PredictOptions& options);

}  // namespace tanml::apps
