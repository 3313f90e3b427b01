#include "optimizer/runs/outliers.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <span>

#include "optimizer/runs/space.hpp"

namespace tanml::kernels::detail {
namespace {

/// A value is extreme if it lies `gap` times the range of the others beyond them, and there are enough.
struct Extremity {
  double gap;
  std::size_t least_others;
};

/// Real tails seldom go so far, and a slipped unit does.
constexpr Extremity absurd{.gap = 100, .least_others = 5};
/// A dropped decimal point goes so far. So do discoveries, but one more run tells those apart.
constexpr Extremity worth_checking{.gap = 6, .least_others = 8};
/// For a worst value that several runs share. A step so high already hides the shape of the rest.
constexpr Extremity cliff{.gap = 2, .least_others = 5};
/// The gap for a value such as −9999, which is how instruments and people write that there is none.
constexpr double code_gap = 3;
/// A search that has closed in has many values alike, and its early ones must not pass for outliers.
constexpr std::size_t runs_per_outlier = 10;
/// A run bears out a very good one if it lies this near, and has got this share of the way to its value.
constexpr double neighbour_distance = 0.2;
constexpr double neighbour_share = 0.25;

struct Extent {
  Extent(const Runs& runs, std::span<const std::size_t> numbers) {
    for (const std::size_t run : numbers) {
      low = std::min(low, runs.loss(run));
      high = std::max(high, runs.loss(run));
    }
  }

  double length() const { return high - low; }
  double gap_to(double loss) const { return std::max(low - loss, loss - high); }

  double low = HUGE_VAL;
  double high = -HUGE_VAL;
};

/// Such as −1, 999, −9999 or 999.99, or an end of the integers of 16 or 32 bits.
bool looks_like_code(double value) {
  constexpr std::array<double, 6> ends{INT16_MIN, INT16_MAX, UINT16_MAX, INT32_MIN, INT32_MAX, UINT32_MAX};
  if (value == -1 || std::ranges::count(ends, value) > 0) return true;
  const auto nearest_power = [](double x) { return std::pow(10, std::round(std::log10(x))); };
  const double size = std::abs(value);
  if (size < 999) return false;
  const double rest = nearest_power(size) - size;
  return rest > 0 && rest <= 1 && std::abs(rest / nearest_power(rest) - 1) < 1e-3;
}

RunNumbers codes(const Runs& runs, const RunNumbers& numbers) {
  RunNumbers suspects;
  RunNumbers others;
  for (const std::size_t run : numbers)
    (looks_like_code(runs.values[run]) ? suspects : others).push_back(run);
  if (others.size() < 2) return {};
  const Extent usual(runs, others);
  const bool none_negative =
      std::ranges::none_of(others, [&](std::size_t run) { return runs.values[run] < 0; });
  std::erase_if(suspects, [&](std::size_t run) {
    const bool far =
        usual.gap_to(runs.loss(run)) > std::max({code_gap * usual.length(), -usual.low, usual.high});
    return !far && !(runs.values[run] < 0 && none_negative);
  });
  return suspects;
}

bool is_extreme(const Runs& runs, std::size_t run, std::span<const std::size_t> others,
                const Extremity& rule) {
  const Extent usual(runs, others);
  const double excess = usual.gap_to(runs.loss(run)) / (rule.gap * usual.length());
  if (usual.length() == 0 || excess <= 1) return false;
  if (runs.loss(run) < usual.low) return true;
  // Runs that huddle at an optimum say little of how bad it gets elsewhere: a bowl rises with the square.
  double width = 0;
  double away = HUGE_VAL;
  for (const std::size_t other : others) {
    width = std::max(width, distance(runs.points.row(other), runs.points.row(others.front())));
    away = std::min(away, distance(runs.points.row(other), runs.points.row(run)));
  }
  return excess * width * width >= away * away;
}

/// The runs that share the worst value, however many, if that lies far out. Scripts give one for a crash.
RunNumbers penalties(const Runs& runs, const RunNumbers& numbers) {
  const double worst = Extent(runs, numbers).high;
  RunNumbers shared;
  RunNumbers others;
  for (const std::size_t run : numbers) (runs.loss(run) == worst ? shared : others).push_back(run);
  const auto is_far = [&](std::size_t run) { return is_extreme(runs, run, others, cliff); };
  const bool found =
      shared.size() > 1 && others.size() >= cliff.least_others && std::ranges::any_of(shared, is_far);
  return found ? shared : RunNumbers();
}

RunNumbers extremes(const Runs& runs, RunNumbers numbers, const Extremity& rule) {
  if (numbers.size() <= rule.least_others) return {};
  std::ranges::stable_sort(numbers, {}, [&](std::size_t run) { return runs.loss(run); });
  const double median = runs.loss(numbers[numbers.size() / 2]);
  std::ranges::stable_sort(numbers, {}, [&](std::size_t run) { return std::abs(runs.loss(run) - median); });
  const std::size_t most = std::max<std::size_t>(numbers.size() / runs_per_outlier, 2);
  for (std::size_t kept = std::max(numbers.size() - most, rule.least_others); kept < numbers.size(); ++kept) {
    if (is_extreme(runs, numbers[kept], std::span(numbers).first(kept), rule))
      return {numbers.begin() + static_cast<std::ptrdiff_t>(kept), numbers.end()};
  }
  return {};
}

}  // namespace

Screening screen(const Runs& runs) {
  RunNumbers valued;
  for (std::size_t run = 0; run < runs.values.size(); ++run) {
    if (std::isfinite(runs.values[run])) valued.push_back(run);
  }
  RunNumbers ordinary = valued;
  const auto set_aside = [&](const RunNumbers& numbers) {
    for (const std::size_t run : numbers) std::erase(ordinary, run);
  };
  const RunNumbers coded = codes(runs, ordinary);
  set_aside(coded);
  // In an earlier experiment, a level stretch of bad results is worth learning.
  if (!runs.closed) set_aside(penalties(runs, ordinary));
  set_aside(extremes(runs, ordinary, absurd));
  if (!runs.closed) set_aside(extremes(runs, ordinary, worth_checking));

  const double usual_best = Extent(runs, ordinary).low;
  const auto is_code = [&](std::size_t run) { return std::ranges::binary_search(coded, run); };
  const auto is_no_value = [&](std::size_t run) { return runs.values[run] < -1 && is_code(run); };
  const auto is_borne_out = [&](std::size_t run) {
    return std::ranges::any_of(valued, [&](std::size_t other) {
      const double apart = distance(runs.points.row(run), runs.points.row(other));
      // A region that overflows gives its code all over, so a code vouches only for a row that is repeated.
      return other != run && !is_no_value(other) &&
             (is_code(other) ? apart == 0 : apart < neighbour_distance) &&
             runs.loss(other) < std::lerp(usual_best, runs.loss(run), neighbour_share);
    });
  };
  Screening screening;
  for (const std::size_t run : valued) {
    const bool set_apart = std::ranges::count(ordinary, run) == 0;
    const bool too_good = set_apart && runs.loss(run) < usual_best && !is_no_value(run);
    if (!set_apart || (too_good && is_borne_out(run))) {
      screening.believed.push_back(run);
      continue;
    }
    screening.outliers.push_back(run);
    const auto agrees = [&](std::size_t other) { return runs.values[other] == runs.values[run]; };
    // A code that has come twice needs no further check, and a repeated crash would vouch for itself.
    const bool settled = std::ranges::count_if(coded, agrees) >= (runs.discrete ? 1 : 2);
    if (too_good && !settled) screening.too_good.push_back(run);
  }
  return screening;
}

}  // namespace tanml::kernels::detail
