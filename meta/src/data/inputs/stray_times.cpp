#include "data/inputs/stray_times.hpp"

#include <algorithm>
#include <iterator>

#include "data/statistics.hpp"
#include "data/task_data.hpp"

namespace tanml::meta::detail {
namespace {

/// Sorted times fall into runs, with gaps of more than `limit` between them. A run of one or two is mistyped,
/// unless there are many such. A longer one is the task taken up again.
Numbers without_strays(const Numbers& times, double limit) {
  constexpr std::size_t most_strays = 2;
  Numbers kept;
  for (std::size_t first = 0, end = 1; first < times.size(); first = end++) {
    while (end < times.size() && times[end] - times[end - 1] <= limit) ++end;
    if (end - first <= most_strays && 3 * (end - first) <= times.size()) continue;
    std::ranges::copy(std::span(times).subspan(first, end - first), std::back_inserter(kept));
  }
  return 3 * kept.size() < 2 * times.size() ? times : kept;
}

}  // namespace

double median_span(std::span<const double> time, std::span<const Rows> tasks, const Peers& peers) {
  Numbers spans;
  for (const Rows& rows : tasks) {
    if (rows.size() > 1) spans.push_back(time[rows.back()] - time[rows.front()]);
  }
  return quantile_of(std::move(spans), 0.5, peers);
}

PlausibleTimes::PlausibleTimes(const Numbers& known, double usual_span) {
  constexpr double lengths_of_a_task = 5;
  Numbers gaps;
  for (std::size_t i = 1; i < known.size(); ++i) gaps.push_back(known[i] - known[i - 1]);
  const double own_span = quantile_of(gaps, 0.4) * static_cast<double>(gaps.size());
  longest_gap_ = lengths_of_a_task * std::max(usual_span, own_span);
  if (longest_gap_ > 0) kept_ = without_strays(known, longest_gap_);
}

bool PlausibleTimes::contains(double time) const {
  const auto near = std::ranges::lower_bound(kept_, time - longest_gap_);
  return kept_.empty() || (near != kept_.end() && *near <= time + longest_gap_);
}

std::vector<Rows> plausible_rows(const TableData& table) {
  const Numbers& time = table.column(*table.columns.order).values;
  std::vector<Rows> tasks = table.known_rows();
  const double span = median_span(time, tasks, table.peers);
  for (Rows& rows : tasks) {
    const PlausibleTimes plausible(values_at(time, rows), span);
    std::erase_if(rows, [&](std::size_t row) { return !plausible.contains(time[row]); });
  }
  return tasks;
}

}  // namespace tanml::meta::detail
