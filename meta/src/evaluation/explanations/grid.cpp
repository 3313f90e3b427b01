#include "evaluation/explanations/grid.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace tanml::meta::detail {

Grid Grid::of_numbers(Numbers cells) {
  std::erase_if(cells, [](double cell) { return std::isnan(cell); });
  std::ranges::sort(cells);
  Numbers distinct = cells;
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  Grid grid{distinct};
  if (distinct.size() > most_values) {
    const std::size_t first = distinct.size() / 100;
    const std::size_t span = distinct.size() - 1 - 2 * first;
    grid.values.clear();
    for (std::size_t i = 0; i < most_values; ++i)
      grid.values.push_back(distinct[first + i * span / (most_values - 1)]);
  }
  grid.shares.resize(grid.values.size());
  std::size_t nearest = 0;
  for (const double cell : cells) {
    while (nearest + 1 < grid.values.size() && grid.values[nearest + 1] - cell < cell - grid.values[nearest])
      ++nearest;
    grid.shares[nearest] += 1 / static_cast<double>(cells.size());
  }
  return grid;
}

Grid Grid::of_categories(const Numbers& cells) {
  std::map<double, double> counts;
  for (const double cell : cells) {
    if (!std::isnan(cell)) ++counts[cell];
  }
  std::vector<std::pair<double, double>> commonest(counts.begin(), counts.end());
  std::ranges::stable_sort(commonest, std::greater(), &std::pair<double, double>::second);
  commonest.resize(std::min(commonest.size(), most_values));
  std::ranges::sort(commonest);
  double total = 0;
  for (const auto& [value, count] : commonest) total += count;
  Grid grid;
  for (const auto& [value, count] : commonest) {
    grid.values.push_back(value);
    grid.shares.push_back(count / total);
  }
  return grid;
}

}  // namespace tanml::meta::detail
