#include "training/tasks/task_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "learner/parts.hpp"
#include "tanml/autodiff/ops.hpp"
#include "training/tasks/fresh_splits.hpp"
#include "training/tasks/size_groups.hpp"

namespace tanml::meta::detail {
namespace {

template <class Visit>
void for_each_task(std::size_t count, const autodiff::Device* device, const Visit& visit) {
  // Enough to repay waking a thread.
  constexpr std::size_t tasks_of_a_job = 512;
  const auto visit_range = [&](std::size_t first, std::size_t end) {
    for (std::size_t task = first; task < end; ++task) visit(task);
  };
  if (device == nullptr || count < 2 * tasks_of_a_job) return visit_range(0, count);
  const std::size_t jobs = count / tasks_of_a_job;
  device->run_jobs(jobs, [&](std::size_t job) { visit_range(job * count / jobs, (job + 1) * count / jobs); });
}

}  // namespace

std::vector<Batches::Slot> slots_for(std::span<const Task> tasks) {
  std::vector<Batches::Slot> slots;
  for (const auto& [support, query] : tasks)
    slots.push_back({.number = slots.size(), .support_rows = support.size(), .query_rows = query.size()});
  return slots;
}

TaskSet::TaskSet(std::string name, const Learner& learner, std::vector<Batches::Slot> slots, Splits splits,
                 std::uint64_t seed)
    : name_(std::move(name)),
      learner_(&learner),
      slots_(std::move(slots)),
      splits_(splits),
      seed_(seed),
      joined_(Tensor::full({slots_.size()}, 0)) {
  double place = 0;
  for (const SizeGroup& group : group_by_size(slots_)) {
    const auto room = [&](std::string_view part, std::size_t rows) {
      return PaddedPoints(fmt::format("{}/{}/{}", name_, groups_.size(), part), learner, group.tasks.size(),
                          rows);
    };
    std::size_t all_rows = 0;
    for (const std::size_t task : group.tasks) {
      all_rows = std::max(all_rows, slots_[task].support_rows + slots_[task].query_rows);
      joined_.values<double>()[task] = place++;
    }
    groups_.push_back({.tasks = group.tasks,
                       .support = room("support", rows_adapted_to(learner, group.support_rows)),
                       .query = room("query", group.query_rows),
                       .all = room("all", all_rows),
                       .places_name = fmt::format("{}/{}/places", name_, groups_.size())});
  }
}

Task TaskSet::checked(const Source& source, std::size_t position) const {
  Task task = source(position);
  const auto& [support, query] = task;
  const Batches::Slot& slot = slots_[position];
  check_points(support, *learner_->predictor, {.part = "support", .kind = name_, .task = slot.number});
  check_points(query, *learner_->predictor, {.part = "query", .kind = name_, .task = slot.number});
  if (support.size() <= slot.support_rows && query.size() <= slot.query_rows) return task;
  throw Error(
      fmt::format("the task of slot {} has {} support and {} query points, but there is room for {} and {}",
                  slot.number, support.size(), query.size(), slot.support_rows, slot.query_rows));
}

void TaskSet::write_as_given(autodiff::Store& store, const Source& source,
                             const autodiff::Device* device) const {
  for (const Stored& stored : groups_) {
    PaddedPoints::Draft supports = stored.support.draft(store);
    PaddedPoints::Draft queries = stored.query.draft(store);
    for_each_task(stored.tasks.size(), device, [&](std::size_t i) {
      const Task task = checked(source, stored.tasks[i]);
      supports.append(i, support_range(*learner_, all_of(task.support)));
      queries.append(i, all_of(task.query));
    });
    stored.support.write(store, std::move(supports));
    stored.query.write(store, std::move(queries));
  }
}

void TaskSet::write_for_drawing(autodiff::Store& store, const Source& source,
                                const autodiff::Device* device) const {
  if (splits_ == Splits::fixed) return write_as_given(store, source, device);
  for (const Stored& stored : groups_) {
    PaddedPoints::Draft both = stored.all.draft(store);
    for_each_task(stored.tasks.size(), device, [&](std::size_t i) {
      const Task task = checked(source, stored.tasks[i]);
      both.append(i, all_of(task.support));
      both.append(i, all_of(task.query));
    });
    stored.all.write(store, std::move(both));
  }
}

void TaskSet::write_places(autodiff::Store& store, const std::function<double(std::size_t)>& place) const {
  for (const Stored& stored : groups_) {
    std::vector<double> places(stored.tasks.size());
    std::transform(stored.tasks.begin(), stored.tasks.end(), places.begin(), place);
    store.set_tasks(stored.places_name, Tensor({stored.tasks.size()}, std::move(places)));
  }
}

template <class Field>
Var TaskSet::of_slots(const Stored& stored, Field field, const autodiff::Tape& tape,
                      autodiff::TaskAxis axis) const {
  std::vector<double> values;
  for (const std::size_t task : stored.tasks) values.push_back(static_cast<double>(slots_[task].*field));
  if (std::count(values.begin(), values.end(), values.front()) == std::ssize(values)) return values.front();
  return unstack_tasks(tape.constant(Tensor({stored.tasks.size()}, std::move(values))), axis);
}

std::vector<TaskSet::Group> TaskSet::read(const autodiff::Tape& tape) const {
  std::vector<Group> groups;
  for (const Stored& stored : groups_) {
    const autodiff::TaskAxis axis = tape.task_axis(stored.tasks.size());
    const Var positions = as_constant(tape, stored.tasks);
    const auto own_row = [axis, tasks = size(), positions](const Var& rows) {
      if (rows.shape().empty() || rows.shape()[0] != tasks) {
        throw Error(fmt::format("own_row: shape {} does not have a row for each of {} tasks",
                                autodiff::to_string(rows.shape()), tasks));
      }
      return unstack_tasks(axis.size() == tasks ? rows : gather(rows, positions), axis);
    };
    groups.push_back({.support = stored.support.read(tape, axis),
                      .query = stored.query.read(tape, axis),
                      .weight = of_slots(stored, &Batches::Slot::weight, tape, axis),
                      .placement = {own_row, unstack_tasks(positions, axis)},
                      .place = tape.input(stored.places_name, {}, axis)});
  }
  return groups;
}

std::vector<TaskSet::Group> TaskSet::draw(const Var& iteration) const {
  const autodiff::Tape tape = iteration.tape();
  std::vector<Group> groups = read(tape);
  for (std::size_t index = 0; splits_ != Splits::fixed && index < groups.size(); ++index) {
    const Stored& stored = groups_[index];
    const autodiff::TaskAxis axis = groups[index].support.x.tasks();
    const Draw draw{.splits = splits_,
                    .seed = seed_,
                    .iteration = iteration,
                    .task = of_slots(stored, &Batches::Slot::number, tape, axis)};
    const auto [support, query] = draw_split(stored.all.read(tape, axis), learner_->reduction, draw);
    groups[index].support = support;
    groups[index].query = query;
  }
  return groups;
}

Var TaskSet::stack(const std::vector<Var>& values) const {
  std::vector<Var> parts(values.size());
  std::transform(values.begin(), values.end(), parts.begin(), autodiff::stack_tasks);
  return parts.size() == 1 ? parts[0] : gather(concatenate(parts, 0), parts[0].tape().constant(joined_));
}

}  // namespace tanml::meta::detail
