// Days of the month that stand out, such as the first or the last, as inputs.
#pragma once

#include <span>
#include <vector>

#include "table/table_data.hpp"

namespace tanml::meta::detail {

/// The days on which the target departs from that of the days around, beyond chance. 1 is a month's first day
/// and −1 its last.
std::vector<int> choose_month_days(std::span<const double> dates, std::span<const double> target,
                                   const TableData& table);

bool is_month_day(double date, int day);

}  // namespace tanml::meta::detail
