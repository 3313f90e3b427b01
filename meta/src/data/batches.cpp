#include "data/batches.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <numeric>

namespace tanml::meta::detail {
namespace {

std::optional<std::size_t> place_of(const LandmarkPlaces& landmarks, std::size_t task) {
  const auto found = landmarks.find(task);
  return found == landmarks.end() ? std::nullopt : std::optional(found->second);
}

/// The tasks of one slot, end to end: a million small Tasks would be mostly overhead.
class SlotTasks {
 public:
  void add(const Task& task, std::optional<std::size_t> landmark) {
    if (landmark) landmarks_[places_.size()] = *landmark;
    places_.push_back({y_.size(), static_cast<std::uint32_t>(task.support.size()),
                       static_cast<std::uint32_t>(task.query.size())});
    for (const Points* points : {&task.support, &task.query}) {
      x_.insert(x_.end(), points->x.values<double>().begin(), points->x.values<double>().end());
      y_.insert(y_.end(), points->y.values<double>().begin(), points->y.values<double>().end());
    }
  }

  void shrink() {
    x_.shrink_to_fit();
    y_.shrink_to_fit();
  }

  Task take(std::size_t turn, std::size_t inputs, std::size_t outputs) const {
    const auto points = [&](std::size_t first, std::size_t count) {
      const auto rows = [&](const std::vector<double>& values, std::size_t width) {
        const std::span<const double> own = std::span(values).subspan(first * width, count * width);
        return Tensor({count, width}, std::vector(own.begin(), own.end()));
      };
      return Points{rows(x_, inputs), rows(y_, outputs)};
    };
    const auto [first_y, support, query] = places_[turn % places_.size()];
    return {points(first_y / outputs, support), points(first_y / outputs + support, query)};
  }

  std::optional<std::size_t> landmark(std::size_t turn) const {
    return place_of(landmarks_, turn % places_.size());
  }

 private:
  struct Place {
    std::size_t first_y;
    std::uint32_t support_rows;
    std::uint32_t query_rows;
  };

  std::vector<double> x_;
  std::vector<double> y_;
  std::vector<Place> places_;
  LandmarkPlaces landmarks_;
};

}  // namespace

std::optional<std::size_t> batch_size(const Settings& settings, std::size_t tasks) {
  constexpr std::size_t most_at_once = 1024;
  constexpr std::size_t usual_batch = 512;
  const bool paper = settings.recipe == Recipe::paper;
  std::size_t batch = std::min(*settings.batch, tasks);
  if (batch == 0) batch = paper || tasks <= most_at_once ? tasks : usual_batch;
  const std::size_t landmarks = settings.landmarks.value_or(0);
  const bool needed = batch < tasks || (paper && landmarks > 0 && landmarks < tasks);
  return needed ? std::optional(batch) : std::nullopt;
}

std::size_t iterations_of_a_pass(const Settings& settings, std::size_t tasks) {
  const std::optional<std::size_t> batch = batch_size(settings, tasks);
  return batch ? std::min((tasks + *batch - 1) / *batch, TrainOptions::most_iterations) : 1;
}

BatchShare::BatchShare(std::size_t batch, const Settings& settings, const Ranks& ranks) : size(batch) {
  constexpr std::size_t fewest_shards = 4;
  constexpr std::size_t most_shards = 64;
  constexpr std::size_t least_slots = 128;  // Of each shard beyond the fewest.
  if (batch < ranks.count)
    throw Error(fmt::format("batch is {}, but must be at least the number of ranks, {}", batch, ranks.count));
  if (settings.precision == autodiff::Precision::float64) {
    shards = std::clamp(std::bit_floor(batch / least_slots), fewest_shards, most_shards);
    shards = std::clamp(shards, ranks.count, batch);
  }
  for (std::size_t slot = 0; slot < batch; ++slot) {
    if ((shards > 0 ? slot % shards : slot) % ranks.count == ranks.rank) slots.push_back(slot);
  }
}

Batches deal_into_batches(const NumericTable& table, std::span<const Split> tasks,
                          const LandmarkPlaces& landmarks, const Scaling& scaling, const BatchShare& share,
                          std::uint64_t seed) {
  constexpr std::uint64_t dealing_stream = std::uint64_t{3} << 32;
  const std::vector<std::size_t> shuffled = Random(seed, dealing_stream).permutation(tasks.size());
  const auto rows = [&](std::size_t i) {
    return tasks[shuffled[i]].support.size() + tasks[shuffled[i]].query.size();
  };
  std::vector<std::size_t> by_size(tasks.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::stable_sort(by_size.begin(), by_size.end(),
                   [&](std::size_t a, std::size_t b) { return rows(a) < rows(b); });

  Batches batches{.shards = share.shards};
  const auto kept = std::make_shared<std::vector<SlotTasks>>(share.size);
  for (const std::size_t number : share.slots) {
    const std::size_t begin = number * tasks.size() / share.size;
    const std::size_t end = (number + 1) * tasks.size() / share.size;
    Batches::Slot slot{.number = number, .weight = static_cast<double>(end - begin)};
    SlotTasks& own = (*kept)[number];
    const std::span<std::size_t> dealt = std::span(by_size).subspan(begin, end - begin);
    std::sort(dealt.begin(), dealt.end());  // A short run must not see the smallest alone.
    for (const std::size_t i : dealt) {
      const std::size_t task = shuffled[i];
      own.add(standardised_tasks(table, tasks.subspan(task, 1), scaling).front(), place_of(landmarks, task));
      slot.support_rows = std::max(slot.support_rows, tasks[task].support.size());
      slot.query_rows = std::max(slot.query_rows, tasks[task].query.size());
    }
    own.shrink();
    batches.slots.push_back(slot);
  }
  batches.draw = [kept, inputs = scaling.inputs(), outputs = scaling.outputs()](std::size_t iteration,
                                                                                std::size_t number) {
    return kept->at(number).take(iteration, inputs, outputs);
  };
  batches.landmark = [kept](std::size_t iteration, std::size_t number) {
    return kept->at(number).landmark(iteration);
  };
  return batches;
}

}  // namespace tanml::meta::detail
