// The day, the week and the year as inputs.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "io/csv/date_text.hpp"
#include "table/table_data.hpp"

namespace tanml::meta::detail {

struct Cycle {
  const char* name;
  double seconds;
  std::size_t most_harmonics;
};

/// Three harmonics give each day of the week a level of its own.
inline constexpr std::array<Cycle, 3> cycles{{{"daily", seconds_per_day, 2},
                                              {"weekly", 7 * seconds_per_day, 3},
                                              {"yearly", 365.2425 * seconds_per_day, 2}}};
inline constexpr std::size_t weekly_cycle = 1;

/// How many harmonics of each cycle are inputs.
using Harmonics = std::array<std::size_t, cycles.size()>;

/// Those of the cycles that the median task spans, as far as its rows are close enough to show them.
Harmonics choose_harmonics(std::span<const double> dates, const TableData& table);

/// Adds the sine and the cosine of each harmonic.
void add_cycle_inputs(std::span<const double> dates, const Harmonics& harmonics,
                      std::vector<std::vector<double>>& inputs);

}  // namespace tanml::meta::detail
