#include "training/tasks/fresh_splits.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"

namespace tanml::meta::detail {
namespace {

constexpr std::size_t most_rows = 48;
constexpr std::size_t most_query_rows = 12;
constexpr double least_share = 0.3;
constexpr double most_share = 0.7;

Var counting(const autodiff::Tape& tape, std::size_t count) {
  return as_constant(tape, evenly_spaced(count, count));
}

/// Independent uniform numbers for one task and iteration.
class Dice {
 public:
  explicit Dice(Draw draw) : draw_(std::move(draw)) {}

  Var roll(const autodiff::Shape& shape = {}) {
    constexpr std::uint64_t between_streams = 0x9E3779B97F4A7C15;
    return random_uniform(shape, draw_.seed + ++rolls_ * between_streams, draw_.iteration, draw_.task);
  }

 private:
  Draw draw_;
  std::uint64_t rolls_ = 0;
};

/// Rising positions below `count`, one from each of so many equal stretches. If there are slots enough, that
/// is every position, and those of the slots left over are `count` or more.
Var spread_over(const Var& count, std::size_t slots, Dice& dice) {
  const Var slot = counting(count.tape(), slots);
  const Var length = maximum(count, static_cast<double>(slots));
  const Var begin = floor(slot * length / static_cast<double>(slots));
  const Var end = floor((slot + 1) * length / static_cast<double>(slots));
  return begin + floor(dice.roll({slots}) * (end - begin));
}

/// The first `count` slots get a random permutation of 0 to count − 1.
Var shuffled(const Var& count, std::size_t slots, Dice& dice) {
  const Var slot = counting(count.tape(), slots);
  // Whole numbers that float32 holds exactly, no two of them equal.
  constexpr double levels = 65536;
  const Var keys =
      (floor(dice.roll({slots}) * levels) + levels * (slot >= count)) * static_cast<double>(slots) + slot;
  return sum(reshape(keys, {1, slots}) < reshape(keys, {slots, 1}), 1);
}

/// Padding repeats the first point.
PointVars take(const PointVars& points, const Var& positions, const Var& mask, Reduction reduction) {
  return {.x = gather(points.x, positions * mask),
          .y = gather(points.y, positions * mask),
          .weights = reduction == Reduction::sum ? mask : mask / maximum(sum(mask), 1)};
}

}  // namespace

SplitPoints draw_split(const PointVars& points, Reduction reduction, const Draw& draw) {
  Dice dice(draw);
  const autodiff::Tape tape = points.x.tape();
  const std::size_t slots = std::min(points.weights.size(), most_rows);
  const Var all = sum(points.weights > 0);
  const Var count = minimum(all, static_cast<double>(slots));

  Var positions = counting(tape, slots);
  if (slots < points.weights.size()) {
    // A window of random length, so that both neighbours and distant rows come together.
    const Var window = minimum(floor(count * pow((all + 1) / maximum(count, 1), dice.roll())), all);
    positions = floor(dice.roll() * (all - window + 1)) + spread_over(window, slots, dice);
  }
  if (draw.splits == Splits::random) positions = gather(positions, shuffled(count, slots, dice));

  const auto rows_at = [&](double share) {
    return static_cast<std::size_t>(std::lround(share * static_cast<double>(slots)));
  };
  const std::size_t support_rows = std::max<std::size_t>(rows_at(most_share), 1);
  const std::size_t query_rows = std::clamp<std::size_t>(slots - rows_at(least_share), 1, most_query_rows);
  const Var share = least_share + (most_share - least_share) * dice.roll();
  const Var cut =
      clip(floor(share * count + 0.5), 0, minimum(maximum(count - 1, 0), static_cast<double>(support_rows)));
  const Var later = cut + spread_over(count - cut, query_rows, dice);
  return {.support = take(points, slice(positions, 0, 0, support_rows), counting(tape, support_rows) < cut,
                          reduction),
          .query = take(points, gather(positions, later), later < count, reduction)};
}

}  // namespace tanml::meta::detail
