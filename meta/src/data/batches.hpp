#pragma once

#include <functional>
#include <map>
#include <span>

#include "data/scaling.hpp"
#include "tanml/meta/trainer.hpp"

namespace tanml::meta::detail {

/// The numbers of the slots of a batch that this rank holds, and Batches::shards.
struct BatchShare {
  /// In float64 there are shards, whose number the ranks do not decide unless they are more.
  BatchShare(std::size_t batch, autodiff::Precision precision, const Ranks& ranks);

  std::size_t size;
  std::size_t shards = 0;
  std::vector<std::size_t> slots;
};

/// For each task that is a landmark, which one.
using LandmarkPlaces = std::map<std::size_t, std::size_t>;

/// The tasks of a run, which may lie on other ranks.
struct TasksToDeal {
  struct Size {
    std::uint32_t support_rows;
    std::uint32_t query_rows;
  };

  std::vector<Size> sizes;
  /// The tasks at these places, as TaskData::select gives them.
  std::function<TaskData(std::span<const std::size_t>)> select;

  /// It refers to its arguments.
  static TasksToDeal of(const TaskData& data, std::span<const Split> tasks);
};

/// Deals tasks of like size into the slots, each of which takes its own in random order and counts for as
/// many as it has. A batch's loss is then an unbiased estimate of the whole's, whatever the number of ranks.
/// The result holds a standardised copy of this rank's slots and no more.
Batches deal_into_batches(const TasksToDeal& given, const LandmarkPlaces& landmarks, const Scaling& scaling,
                          const BatchShare& share, std::uint64_t seed);

}  // namespace tanml::meta::detail
