#include "models/tables/fit/task_pool.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "models/tables/fit/partition.hpp"
#include "models/tables/training_record.hpp"

namespace tanml::meta::detail {

template <>
struct FieldsOf<TaskData::Input> {
  static auto in(auto& input) { return std::tie(input.values, input.per_task); }
};

/// Only what differs between the ranks.
template <>
struct FieldsOf<TaskData> {
  static auto in(auto& data) {
    return std::tie(data.names, data.offsets, data.inputs, data.target, data.weights, data.time);
  }
};

namespace {

Rows rows_between(std::size_t first, std::size_t end) {
  Rows rows(end - first);
  std::iota(rows.begin(), rows.end(), static_cast<std::uint32_t>(first));
  return rows;
}

Split with_all_rows(const TaskData& data, std::size_t task) {
  return {task, rows_between(data.offsets[task], data.offsets[task + 1])};
}

}  // namespace

void append_tasks(const TaskData& more, TaskData& tasks) {
  const auto extend = [](auto& list, const auto& added) {
    list.insert(list.end(), added.begin(), added.end());
  };
  const std::uint32_t rows = tasks.offsets.back();
  for (const std::uint32_t end : std::span(more.offsets).subspan(1)) tasks.offsets.push_back(rows + end);
  extend(tasks.names, more.names);
  for (std::size_t i = 0; i < more.inputs.size(); ++i) extend(tasks.inputs[i].values, more.inputs[i].values);
  extend(tasks.target, more.target);
  extend(tasks.weights, more.weights);
  extend(tasks.time, more.time);
}

TaskPool::TaskPool(const TaskData& data, std::vector<Split> own)
    : data_(data),
      own_(std::move(own)),
      first_(data.peers.before(own_.size())),
      sizes_(data.peers.joined(TasksToDeal::of(data, own_).sizes)),
      weighted_(data.peers.any(!data.weights.empty())) {
  std::vector<std::size_t> varies;
  for (const TaskData::Input& input : data.inputs) varies.push_back(input.per_task ? 0 : 1);
  for (const std::size_t ranks : data.peers.total(varies)) per_task_.push_back(ranks == 0);
}

TaskPool::Selection TaskPool::select(Places places) const {
  Selection selection{collect(places, false)};
  const Rows& offsets = selection.data.offsets;
  for (std::size_t task = 0; task < places.size(); ++task) {
    const std::size_t middle = offsets[task] + sizes_[places[task]].support_rows;
    selection.splits.push_back(
        {task, rows_between(offsets[task], middle), rows_between(middle, offsets[task + 1])});
  }
  return selection;
}

TaskData TaskPool::select_whole(Places places) const { return collect(places, true); }

TasksToDeal TaskPool::to_deal(Places places) const {
  TasksToDeal tasks{.sizes = {}, .select = [this, places](Places some) {
                      std::vector<std::size_t> wanted(some.size());
                      std::ranges::transform(some, wanted.begin(), [&](std::size_t i) { return places[i]; });
                      return collect(wanted, false);
                    }};
  tasks.sizes.reserve(places.size());
  for (const std::size_t place : places) tasks.sizes.push_back(sizes_[place]);
  return tasks;
}

std::vector<double> TaskPool::hashes_of_names(Places places) const {
  std::vector<double> all;
  for (const Split& task : own_) all.push_back(hash_of_name(data_.names[task.task]));
  all = data_.peers.joined(std::move(all));
  std::vector<double> hashes(places.size());
  std::ranges::transform(places, hashes.begin(), [&](std::size_t place) { return all[place]; });
  return hashes;
}

bool TaskPool::has_negative_target(Places left_out) const {
  bool found = false;
  for (std::size_t i = 0; i < own_.size() && !found; ++i)
    found = !std::ranges::binary_search(left_out, first_ + i) &&
            detail::has_negative_target(data_, {&own_[i], 1});
  return data_.peers.any(found);
}

/// `places` are among this rank's own.
TaskData TaskPool::select_own(Places places, bool whole) const {
  std::vector<Split> some;
  for (std::size_t i = 0; whole && i < places.size(); ++i) some.push_back(own_[places[i]]);
  TaskData tasks = whole || places.empty() ? select_whole_tasks(data_, some) : data_.select(own_, places);
  for (std::size_t i = 0; i < per_task_.size(); ++i) {
    if (tasks.inputs[i].per_task == per_task_[i]) continue;
    std::vector<double> values;
    for (std::size_t task = 0; task < tasks.task_count(); ++task)
      values.resize(tasks.offsets[task + 1], tasks.inputs[i].values[task]);
    tasks.inputs[i] = {std::move(values)};
  }
  if (weighted_) tasks.weights.resize(tasks.target.size(), 1);
  return tasks;
}

TaskData TaskPool::collect(Places places, bool whole) const {
  const Peers& peers = data_.peers;
  if (peers.alone()) return select_own(places, whole);
  std::vector<bool> wanted(size());
  for (const std::size_t place : places) wanted[place] = true;
  std::vector<bool> asked(own_.size());
  for (const std::size_t place : peers.joined(Rows(places.begin(), places.end()))) {
    if (place >= first_ && place - first_ < own_.size()) asked[place - first_] = true;
  }

  // Every rank hears all that is sent and keeps what it wants, so little is sent at a time.
  constexpr std::size_t values_at_once = 1 << 19;
  const std::size_t most_rows = values_at_once / peers.count() / (data_.inputs.size() + 1);
  TaskData kept = select_own({}, whole);
  Rows where(size());
  for (std::size_t next = 0; peers.any(next < own_.size());) {
    std::vector<std::size_t> some;
    for (std::size_t rows = 0; next < own_.size() && rows <= most_rows; ++next) {
      if (!asked[next]) continue;
      some.push_back(next);
      rows += own_[next].support.size() + own_[next].query.size();
    }
    TaskData sent = select_own(some, whole);
    for (std::size_t& place : some) place += first_;
    for (const auto& [numbers, tasks] : peers.gather(std::pair(std::move(some), std::move(sent)))) {
      std::vector<Split> mine;
      for (std::size_t task = 0; task < numbers.size(); ++task) {
        if (!wanted[numbers[task]]) continue;
        where[numbers[task]] = static_cast<std::uint32_t>(kept.task_count() + mine.size());
        mine.push_back(with_all_rows(tasks, task));
      }
      append_tasks(tasks.select(mine), kept);
    }
  }

  // They came in the order of the ranks' tasks.
  constexpr std::size_t tasks_at_once = 4096;
  TaskData ordered = select_own({}, whole);
  for (TaskData::Input& input : ordered.inputs)
    input.values.reserve(input.per_task ? places.size() : kept.target.size());
  for (Places rest = places; !rest.empty(); rest = rest.subspan(std::min(tasks_at_once, rest.size()))) {
    std::vector<Split> some;
    for (const std::size_t place : rest.first(std::min(tasks_at_once, rest.size())))
      some.push_back(with_all_rows(kept, where[place]));
    append_tasks(kept.select(some), ordered);
  }
  return ordered;
}

}  // namespace tanml::meta::detail
