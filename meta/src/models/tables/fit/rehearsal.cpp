#include "models/tables/fit/rehearsal.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace tanml::meta::detail {
namespace {

/// A task's profile at some of the probes, from one on and round to the start. `scaled` has their inputs.
Task recall(const TargetModel& learned, const Tensor& scaled, std::size_t task, std::size_t first_probe,
            const Batches::Slot& slot, std::optional<std::size_t> time_input) {
  const Profiles& profiles = learned.profiles;
  const std::size_t probes = profiles.probes.shape()[0];
  const std::size_t inputs = scaled.shape()[1];
  const std::size_t outputs = learned.scaling.outputs();
  std::vector<std::size_t> chosen(slot.support_rows + slot.query_rows);
  for (std::size_t i = 0; i < chosen.size(); ++i) chosen[i] = (first_probe + i) % probes;
  if (time_input) {
    std::ranges::stable_sort(chosen, {}, [&](std::size_t probe) {
      return profiles.probes[probe * profiles.probes.shape()[1] + *time_input];
    });
  }
  const auto points = [&](std::span<const std::size_t> rows) {
    std::vector<double> x;
    std::vector<double> y;
    for (const std::size_t probe : rows) {
      for (std::size_t i = 0; i < inputs; ++i) x.push_back(scaled[probe * inputs + i]);
      for (std::size_t i = 0; i < outputs; ++i)
        y.push_back(learned.scaling.target(profiles.of_tasks[(task * probes + probe) * outputs + i]));
    }
    return Points{Tensor({rows.size(), inputs}, std::move(x)), Tensor({rows.size(), outputs}, std::move(y))};
  };
  return {points(std::span(chosen).first(slot.support_rows)),
          points(std::span(chosen).last(slot.query_rows))};
}

}  // namespace

void add_rehearsal(const TargetModel& learned, std::optional<std::size_t> time_input, Batches& batches) {
  constexpr std::size_t most_slots = 256;
  const std::span<const double> weights = learned.profiles.weights.values<double>();
  std::vector<double> ends(weights.size());
  std::partial_sum(weights.begin(), weights.end(), ends.begin());
  const std::size_t half = learned.profiles.probes.shape()[0] / 2;
  const std::size_t first = batches.slots.size();
  const std::size_t count = std::min(ends.size(), most_slots);
  const double weight = ends.back() / static_cast<double>(count);
  for (std::size_t i = 0; i < count; ++i) {
    const Batches::Slot like = batches.slots[i * first / count];
    batches.slots.push_back({.number = first + i,
                             .weight = weight,
                             .support_rows = std::min(like.support_rows, half),
                             .query_rows = std::min(like.query_rows, half)});
  }
  batches.draw = [=, scaled = learned.scaling.apply(learned.profiles.probes), slots = batches.slots,
                  fresh = batches.draw](std::size_t iteration, std::size_t number) {
    if (number < first) return fresh(iteration, number);
    // With the profiles end to end, each as long as its weight, a slot has a stretch that it samples evenly.
    const double within = std::fmod(0.5 + static_cast<double>(iteration) * std::numbers::phi, 1);
    const double point = (static_cast<double>(number - first) + within) * weight;
    const auto task =
        static_cast<std::size_t>(std::upper_bound(ends.begin(), ends.end() - 1, point) - ends.begin());
    return recall(learned, scaled, task, iteration + task, slots[number], time_input);
  };
  batches.landmark = [first, fresh = batches.landmark](std::size_t iteration, std::size_t number) {
    return number < first ? fresh(iteration, number) : std::nullopt;
  };
}

}  // namespace tanml::meta::detail
