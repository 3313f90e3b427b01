#include "optimizer/runs/history.hpp"

#include <algorithm>
#include <cmath>

#include "optimizer/runs/space.hpp"

namespace tanml::kernels::detail {
namespace {

/// Losses go on a log scale if the worst is so many times their median,
constexpr double dwarfing_ratio = 20;
/// unless that is so many times the best. They are then on their way to 0, where the log would dig a pit.
constexpr double falling_ratio = 10;
constexpr std::size_t least_runs_for_logs = 5;

bool needs_logs(Vector losses) {
  if (losses.size() < least_runs_for_logs) return false;
  std::ranges::sort(losses);
  const double median = losses[(losses.size() - 1) / 2];
  return losses.min() > 0 && losses.max() > dwarfing_ratio * median && median < falling_ratio * losses.min();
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

History::History(const Runs& runs)
    : screening(screen(runs)),
      successes(runs.points.select_rows(screening.believed)),
      losses(successes.rows()),
      too_good(runs.points.select_rows(screening.too_good)) {
  for (std::size_t i = 0; i < losses.size(); ++i) losses[i] = runs.loss(screening.believed[i]);
  logarithmic = needs_logs(losses);
  y = standardised(logarithmic ? Vector(std::log(losses)) : losses);
  for (std::size_t run = 0; run < runs.points.rows(); ++run) {
    if (!std::ranges::binary_search(screening.believed, run)) failures.add_row(runs.points.row(run));
  }
}

Normal History::loss_of(Normal forecast) const {
  const Vector scaled = logarithmic ? Vector(std::log(losses)) : losses;
  const double slope = (scaled.max() - scaled.min()) / (y.max() - y.min());
  const Normal value{scaled.min() + slope * (forecast.mean - y.min()), slope * forecast.deviation};
  return logarithmic ? Normal{std::exp(value.mean), std::exp(value.mean) * value.deviation} : value;
}

std::size_t History::incumbent() const {
  const auto rank = [&](std::size_t run) { return std::pair(!is_inside_box(successes.row(run)), y[run]); };
  std::size_t best = 0;
  for (std::size_t run = 1; run < y.size(); ++run) best = rank(run) < rank(best) ? run : best;
  return best;
}

}  // namespace tanml::kernels::detail
