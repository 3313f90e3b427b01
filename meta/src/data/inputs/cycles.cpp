#include "data/inputs/cycles.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "data/statistics.hpp"

namespace tanml::meta::detail {

Harmonics choose_harmonics(std::span<const double> dates, const TableData& table) {
  std::vector<double> spans;
  std::vector<double> gaps;
  for (const TaskRows& task : table.tasks) {
    std::vector<double> own;
    for (const std::size_t row : task.rows) own.push_back(dates[row]);
    std::sort(own.begin(), own.end());
    own.erase(std::unique(own.begin(), own.end()), own.end());
    if (own.size() > 1) spans.push_back(own.back() - own.front());
    for (std::size_t i = 1; i < own.size(); ++i) gaps.push_back(own[i] - own[i - 1]);
  }
  Harmonics harmonics{};
  if (!table.peers.any(!gaps.empty())) return harmonics;

  const double span = quantile_of(std::move(spans), 0.5, table.peers);
  const double gap = quantile_of(std::move(gaps), 0.25, table.peers);
  for (std::size_t i = 0; i < cycles.size(); ++i) {
    // Twelve months span a year, though their first days are only eleven apart.
    if (span + gap < 0.98 * cycles[i].seconds) continue;
    // A wave needs more than two rows to each of its periods.
    const double resolved = std::ceil(cycles[i].seconds / (2 * gap)) - 1;
    harmonics[i] =
        static_cast<std::size_t>(std::min(resolved, static_cast<double>(cycles[i].most_harmonics)));
  }
  return harmonics;
}

void add_cycle_inputs(std::span<const double> dates, const Harmonics& harmonics,
                      std::vector<std::vector<double>>& inputs) {
  for (std::size_t i = 0; i < cycles.size(); ++i) {
    for (std::size_t harmonic = 1; harmonic <= harmonics[i]; ++harmonic) {
      std::vector<double> sines;
      std::vector<double> cosines;
      for (const double date : dates) {
        const double turns = std::fmod(date, cycles[i].seconds) / cycles[i].seconds;
        const double angle = 2 * std::numbers::pi * static_cast<double>(harmonic) * turns;
        sines.push_back(std::sin(angle));
        cosines.push_back(std::cos(angle));
      }
      inputs.push_back(std::move(sines));
      inputs.push_back(std::move(cosines));
    }
  }
}

}  // namespace tanml::meta::detail
