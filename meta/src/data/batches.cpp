#include "data/batches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <numeric>

namespace tanml::meta::detail {
namespace {

/// A rank's tasks, standardised. They lie in the order of their turns, so that a batch is read in one sweep.
struct DealtTasks {
  TaskData data;
  Rows support_rows;
  /// For each slot, its tasks in `data`.
  std::vector<Rows> slots;
  LandmarkPlaces landmarks;

  std::size_t at(std::size_t iteration, std::size_t slot) const {
    return slots.at(slot)[iteration % slots[slot].size()];
  }
};

}  // namespace

BatchShare::BatchShare(std::size_t batch, autodiff::Precision precision, const Ranks& ranks) : size(batch) {
  constexpr std::size_t fewest_shards = 4;
  constexpr std::size_t most_shards = 64;
  constexpr std::size_t least_slots = 128;  // Of each shard beyond the fewest.
  if (batch < ranks.count)
    throw Error(fmt::format("batch is {}, but must be at least the number of ranks, {}", batch, ranks.count));
  if (precision == autodiff::Precision::float64) {
    shards = std::clamp(std::bit_floor(batch / least_slots), fewest_shards, most_shards);
    shards = std::clamp(shards, ranks.count, batch);
  }
  for (std::size_t slot = 0; slot < batch; ++slot) {
    if ((shards > 0 ? slot % shards : slot) % ranks.count == ranks.rank) slots.push_back(slot);
  }
}

TasksToDeal TasksToDeal::of(const TaskData& data, std::span<const Split> tasks) {
  TasksToDeal given{
      {}, [&data, tasks](std::span<const std::size_t> places) { return data.select(tasks, places); }};
  given.sizes.reserve(tasks.size());
  for (const Split& task : tasks)
    given.sizes.push_back(
        {static_cast<std::uint32_t>(task.support.size()), static_cast<std::uint32_t>(task.query.size())});
  return given;
}

Batches deal_into_batches(const TasksToDeal& given, const LandmarkPlaces& landmarks, const Scaling& scaling,
                          const BatchShare& share, std::uint64_t seed) {
  constexpr std::uint64_t dealing_stream = std::uint64_t{3} << 32;
  const std::vector<TasksToDeal::Size>& tasks = given.sizes;
  const std::vector<std::size_t> shuffled = Random(seed, dealing_stream).permutation(tasks.size());
  const auto rows = [&](std::size_t i) {
    return tasks[shuffled[i]].support_rows + tasks[shuffled[i]].query_rows;
  };
  std::vector<std::size_t> by_size(tasks.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::stable_sort(by_size, {}, rows);

  Batches batches{.shards = share.shards, .thread_safe = true};
  const auto stretch = [&](std::size_t slot) {
    const std::size_t begin = slot * tasks.size() / share.size;
    return std::span(by_size).subspan(begin, (slot + 1) * tasks.size() / share.size - begin);
  };
  for (const std::size_t number : share.slots) {
    const std::span<std::size_t> own = stretch(number);
    std::sort(own.begin(), own.end());  // A short run must not see the smallest alone.
    batches.slots.push_back({.number = number, .weight = static_cast<double>(own.size())});
  }

  const auto dealt = std::make_shared<DealtTasks>(DealtTasks{.slots = std::vector<Rows>(share.size)});
  std::vector<std::size_t> order;
  for (std::size_t turn = 0; turn <= tasks.size() / share.size; ++turn) {
    for (Batches::Slot& slot : batches.slots) {
      if (turn == stretch(slot.number).size()) continue;
      const std::size_t task = shuffled[stretch(slot.number)[turn]];
      slot.support_rows = std::max<std::size_t>(slot.support_rows, tasks[task].support_rows);
      slot.query_rows = std::max<std::size_t>(slot.query_rows, tasks[task].query_rows);
      if (landmarks.contains(task)) dealt->landmarks[order.size()] = landmarks.at(task);
      dealt->slots[slot.number].push_back(static_cast<std::uint32_t>(order.size()));
      dealt->support_rows.push_back(tasks[task].support_rows);
      order.push_back(task);
    }
  }
  dealt->data = scaling.apply(given.select(order));
  dealt->data.names = std::vector<std::string>();  // Training reads neither, and there may be millions.
  dealt->data.time = std::vector<double>();

  batches.draw = [dealt](std::size_t iteration, std::size_t slot) {
    const std::size_t task = dealt->at(iteration, slot);
    return dealt->data.task(task, dealt->support_rows[task]);
  };
  batches.landmark = [dealt](std::size_t iteration, std::size_t slot) {
    const auto found = dealt->landmarks.find(dealt->at(iteration, slot));
    return found == dealt->landmarks.end() ? std::nullopt : std::optional(found->second);
  };
  return batches;
}

}  // namespace tanml::meta::detail
