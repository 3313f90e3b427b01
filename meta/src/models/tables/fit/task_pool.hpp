// Getting at training tasks that lie on any rank.
#pragma once

#include <span>
#include <vector>

#include "data/batches.hpp"

namespace tanml::meta::detail {

/// Some splits of each rank's tasks, numbered from the first rank's on. Every rank must make each call, but
/// may ask for other tasks.
class TaskPool {
 public:
  using Places = std::span<const std::size_t>;

  /// Tasks with their support before their query.
  struct Selection {
    TaskData data;
    std::vector<Split> splits{};
  };

  /// It refers to the data.
  TaskPool(const TaskData& data, std::vector<Split> own);

  std::size_t size() const { return sizes_.size(); }
  Selection select(Places places) const;
  /// As select_whole_tasks.
  TaskData select_whole(Places places) const;
  /// It refers to the pool and the places.
  TasksToDeal to_deal(Places places) const;

  std::vector<double> hashes_of_names(Places places) const;
  /// `left_out` is sorted.
  bool has_negative_target(Places left_out) const;

 private:
  TaskData select_own(Places places, bool whole) const;
  TaskData collect(Places places, bool whole) const;

  const TaskData& data_;
  std::vector<Split> own_;
  std::size_t first_;
  std::vector<TasksToDeal::Size> sizes_;
  /// As they would be for the whole table.
  std::vector<bool> per_task_;
  bool weighted_;
};

/// Both must come from pools of the same data.
void append_tasks(const TaskData& more, TaskData& tasks);

}  // namespace tanml::meta::detail
