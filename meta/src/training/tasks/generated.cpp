// Tasks from a generator.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tanml/meta/trainer.hpp"

namespace tanml::meta {
namespace {

// Far from the streams that give the starting values. Each iteration has one after the first.
constexpr std::uint64_t fixed_stream = std::uint64_t{1} << 41;
constexpr std::uint64_t first_fresh_stream = fixed_stream + 1;

std::vector<Task> generate(const TaskGenerator& generator, std::size_t count, Random random) {
  if (!generator) throw Error("the generator of tasks is an empty function");
  std::vector<Task> tasks;
  while (tasks.size() < count) tasks.push_back(generator(random));
  return tasks;
}

}  // namespace

std::vector<Task> draw_tasks(const TaskGenerator& generator, std::size_t count, std::uint64_t seed) {
  return generate(generator, count, Random(seed, fixed_stream));
}

Batches fresh_tasks(TaskGenerator generator, const FreshTaskOptions& options) {
  constexpr std::size_t sample = 256;
  if (options.batch == 0) throw Error("batch is 0, but must be at least 1");
  Batches::Slot slot{.support_rows = options.support_rows, .query_rows = options.query_rows};
  for (const auto& [support, query] : draw_tasks(generator, sample, options.seed)) {
    if (options.support_rows == 0) slot.support_rows = std::max(slot.support_rows, support.size());
    if (options.query_rows == 0) slot.query_rows = std::max(slot.query_rows, query.size());
  }

  Batches batches;
  for (; slot.number < options.batch; ++slot.number) batches.slots.push_back(slot);
  // Seeding costs more than a small task does, so an iteration's tasks are made together and kept.
  batches.draw = [generator = std::move(generator), options, slot, held = std::optional<std::size_t>(),
                  tasks = std::vector<Task>()](std::size_t iteration, std::size_t number) mutable {
    if (held != iteration)
      tasks = generate(generator, options.batch, Random(options.seed, first_fresh_stream + iteration));
    held = iteration;
    const auto& [support, query] = tasks.at(number);
    if (support.size() <= slot.support_rows && query.size() <= slot.query_rows) return tasks[number];
    throw Error(
        fmt::format("a fresh task of iteration {} has {} support and {} query points, but there is room for "
                    "{} and {}: give fresh_tasks the largest sizes, as support_rows and query_rows",
                    iteration, support.size(), query.size(), slot.support_rows, slot.query_rows));
  };
  return batches;
}

}  // namespace tanml::meta
