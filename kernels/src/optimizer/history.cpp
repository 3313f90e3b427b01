#include "optimizer/history.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "optimizer/space.hpp"

namespace tanml::kernels::detail {
namespace {

using RunNumbers = std::vector<std::size_t>;

/// An outlier lies so many times the range of the other values beyond them. Real tails seldom do, and a
/// slipped decimal point or unit does.
constexpr double outlier_gap = 100;
/// The same for a value such as −9999, which is how instruments and people write that there is none.
constexpr double code_gap = 3;
/// Fewer values say too little of their range.
constexpr std::size_t least_ordinary_runs = 5;
/// A search that has closed in has many values alike, and its early ones must not pass for outliers.
constexpr std::size_t runs_per_outlier = 10;

struct Extent {
  Extent(Values losses, std::span<const std::size_t> runs) {
    for (const std::size_t run : runs) {
      low = std::min(low, losses[run]);
      high = std::max(high, losses[run]);
    }
  }

  double length() const { return high - low; }
  double gap_to(double value) const { return std::max(low - value, value - high); }

  double low = HUGE_VAL;
  double high = -HUGE_VAL;
};

bool is_all_nines(double value) {
  const double next = std::floor(std::abs(value)) + 1;
  return next >= 1000 && next == std::pow(10, std::round(std::log10(next)));
}

/// Takes them out of `runs`.
RunNumbers take_codes(Values losses, RunNumbers& runs) {
  RunNumbers others = runs;
  std::erase_if(others, [&](std::size_t run) { return is_all_nines(losses[run]); });
  if (others.size() < 2) return {};
  const Extent usual(losses, others);
  const auto is_value = [&](std::size_t run) {
    return usual.gap_to(losses[run]) <= std::max({code_gap * usual.length(), -usual.low, usual.high});
  };
  const auto codes = std::stable_partition(runs.begin(), runs.end(), is_value);
  const RunNumbers taken(codes, runs.end());
  runs.erase(codes, runs.end());
  return taken;
}

/// Those of `runs` that lie far from the rest.
RunNumbers extremes(Values losses, RunNumbers runs) {
  if (runs.size() <= least_ordinary_runs) return {};
  std::ranges::stable_sort(runs, {}, [&](std::size_t run) { return losses[run]; });
  const double median = losses[runs[runs.size() / 2]];
  std::ranges::stable_sort(runs, {}, [&](std::size_t run) { return std::abs(losses[run] - median); });
  const std::size_t most = std::max<std::size_t>(runs.size() / runs_per_outlier, 1);
  for (std::size_t kept = runs.size() - most; kept < runs.size(); ++kept) {
    const Extent usual(losses, std::span(runs).first(kept));
    if (usual.length() > 0 && usual.gap_to(losses[runs[kept]]) > outlier_gap * usual.length())
      return {runs.begin() + static_cast<std::ptrdiff_t>(kept), runs.end()};
  }
  return {};
}

std::size_t nearest_run(const Matrix& points, std::size_t run, RunNumbers runs) {
  std::erase(runs, run);
  return std::ranges::min(runs, {}, [&](std::size_t i) { return distance(points.row(i), points.row(run)); });
}

}  // namespace

Vector standardised(Vector values) {
  const double largest = values.size() == 0 ? 0 : std::abs(values).max();
  if (largest == 0) return values;
  const auto count = static_cast<double>(values.size());
  values /= largest;
  values -= values.sum() / count;
  const double deviation = std::sqrt(dot(values, values) / count);
  // Less than this is the rounding error of the mean.
  return deviation > 1e-14 ? Vector(values / deviation) : Vector(values.size());
}

History::History(const Matrix& points, Values losses) {
  for (std::size_t run = 0; run < losses.size(); ++run) {
    if (std::isfinite(losses[run])) numbers.push_back(run);
  }
  outliers = take_codes(losses, numbers);
  const RunNumbers valued = numbers;
  const RunNumbers far = extremes(losses, valued);
  std::erase_if(numbers, [&](std::size_t run) { return std::ranges::count(far, run) > 0; });

  // A very good value is a discovery once the run nearest to it has found the same.
  const Extent usual(losses, numbers);
  const auto is_too_good = [&](std::size_t run) { return losses[run] < usual.low; };
  for (const std::size_t run : far) {
    if (is_too_good(run) && is_too_good(nearest_run(points, run, valued))) {
      numbers.push_back(run);
      continue;
    }
    outliers.push_back(run);
    if (is_too_good(run)) too_good.add_row(points.row(run));
  }
  std::ranges::sort(numbers);
  std::ranges::sort(outliers);

  std::vector<double> believed;
  for (std::size_t run = 0; run < losses.size(); ++run) {
    const bool success = std::ranges::binary_search(numbers, run);
    (success ? successes : failures).add_row(points.row(run));
    if (success) believed.push_back(losses[run]);
  }
  y = standardised(to_vector(believed));
}

std::size_t History::incumbent() const {
  const auto rank = [&](std::size_t run) { return std::pair(!is_inside_box(successes.row(run)), y[run]); };
  std::size_t best = 0;
  for (std::size_t run = 1; run < y.size(); ++run) best = rank(run) < rank(best) ? run : best;
  return best;
}

}  // namespace tanml::kernels::detail
