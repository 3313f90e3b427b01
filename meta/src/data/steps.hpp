// Cutting work on many splits into steps, between which it can be stopped.
#pragma once

#include <algorithm>
#include <span>

#include "table/phase.hpp"
#include "tanml/autodiff/device.hpp"
#include "tanml/meta/algorithm.hpp"

namespace tanml::meta::detail {

/// What it takes to predict a split, roughly, in microseconds of one core.
struct SplitCost {
  /// The support rows that the head is given, at most.
  std::size_t head_rows = most_head_rows;
  /// Of any other work on it.
  std::size_t extra = 0;

  std::size_t of(std::size_t support, std::size_t query) const {
    const std::size_t shown = std::min(support, head_rows);
    return extra + 2 * (support + query) + shown * (shown + 2 * query) / 16;
  }
};

/// Calls work(splits, callback) for some splits at a time, as a phase of this name. The callback is for
/// reports from within the step.
template <class AnySplit, class Work>
void for_each_step(std::span<const AnySplit> splits, const SplitCost& cost, const autodiff::Device& device,
                   std::string_view name, const PhaseCallback& phase, const Work& work) {
  // A piece of short tasks fits in one step. Smaller ones would leave more of an adapter's batches part full.
  // An accelerator is far quicker with large batches.
  const std::size_t step_cost = device.is_accelerator() ? 20'000'000 : 400'000;
  constexpr std::size_t small_batch = 16;
  for (std::size_t first = 0, end = 0; first < splits.size(); first = end) {
    const auto limit = [&] { return (end - first) % small_batch == 0 ? step_cost : 2 * step_cost; };
    for (std::size_t spent = 0; end < splits.size() && spent < limit(); ++end)
      spent += cost.of(splits[end].support.size(), splits[end].query.size());
    const Phase step{name, first, splits.size()};
    report_phase(phase, step);
    work(splits.subspan(first, end - first), within_step(phase, step));
  }
}

}  // namespace tanml::meta::detail
