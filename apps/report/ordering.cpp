#include <algorithm>
#include <tuple>

#include "report/plot.hpp"

namespace tanml::apps::report {

std::vector<std::size_t> cluster_order(std::span<const double> similarity, std::size_t size) {
  using Cluster = std::vector<std::size_t>;
  const auto between = [&](std::size_t i, std::size_t j) { return similarity[i * size + j]; };
  const auto linkage = [&](const Cluster& a, const Cluster& b) {
    double total = 0;
    for (const std::size_t i : a) {
      for (const std::size_t j : b) total += between(i, j);
    }
    return total / static_cast<double>(a.size() * b.size());
  };

  std::vector<Cluster> clusters;
  for (std::size_t i = 0; i < size; ++i) clusters.push_back({i});
  while (clusters.size() > 1) {
    auto first = clusters.begin();
    auto second = first + 1;
    double most = linkage(*first, *second);
    for (auto a = clusters.begin(); a != clusters.end(); ++a) {
      for (auto b = a + 1; b != clusters.end(); ++b) {
        if (const double own = linkage(*a, *b); own > most)
          std::tie(first, second, most) = std::tuple(a, b, own);
      }
    }
    if (first->size() < second->size()) first->swap(*second);
    // The ends that are most alike meet, so that a continuum of tasks shows as a band.
    if (linkage({first->front()}, *second) > linkage({first->back()}, *second) && clusters.size() > 2)
      std::reverse(first->begin(), first->end());
    if (between(first->back(), second->back()) > between(first->back(), second->front()))
      std::reverse(second->begin(), second->end());
    first->insert(first->end(), second->begin(), second->end());
    clusters.erase(second);
  }
  return clusters.empty() ? Cluster{} : clusters.front();
}

}  // namespace tanml::apps::report
