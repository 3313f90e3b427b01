#include "training/tasks/size_groups.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace tanml::meta::detail {
namespace {

/// Back ends work on tasks by the tile, so a cut anywhere else would only add padding of another kind.
constexpr std::size_t tile = 16;
/// Each group is recorded and compiled apart, which has to be repaid by a share of the work.
constexpr std::size_t most_groups = 8;
constexpr double least_saving = 0.02;

/// The tasks from `begin` to `end`, in order of size, and the best place to cut them in two.
struct Run {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t cut = 0;
  std::size_t saving = 0;  // In rows.
};

class Cutter {
 public:
  explicit Cutter(std::span<const Batches::Slot> tasks) : tasks_(tasks), order_(tasks.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    const auto rows = [&](std::size_t task) { return tasks[task].support_rows + tasks[task].query_rows; };
    std::ranges::stable_sort(order_, std::greater(), rows);
  }

  SizeGroup group(Run run) const {
    SizeGroup result;
    for (std::size_t position = run.begin; position < run.end; ++position) {
      result.tasks.push_back(order_[position]);
      widen(result, position);
    }
    std::sort(result.tasks.begin(), result.tasks.end());
    return result;
  }

  Run with_best_cut(Run run) const {
    // The padded rows of what lies from each position to the end, and then of what lies before it.
    std::vector<std::size_t> after(run.end - run.begin);
    SizeGroup largest;
    for (std::size_t position = run.end; position-- > run.begin;) {
      after[position - run.begin] = widen(largest, position) * (run.end - position);
    }
    largest = {};
    for (std::size_t count = 1; count < after.size(); ++count) {
      const std::size_t saving = after[0] - widen(largest, run.begin + count - 1) * count - after[count];
      if (count % tile == 0 && saving > run.saving) run = {run.begin, run.end, run.begin + count, saving};
    }
    return run;
  }

 private:
  /// Makes room for a task, and returns the rows that each task then takes.
  std::size_t widen(SizeGroup& group, std::size_t position) const {
    const Batches::Slot& task = tasks_[order_[position]];
    group.support_rows = std::max(group.support_rows, task.support_rows);
    group.query_rows = std::max(group.query_rows, task.query_rows);
    return group.support_rows + group.query_rows;
  }

  std::span<const Batches::Slot> tasks_;
  std::vector<std::size_t> order_;
};

}  // namespace

std::vector<SizeGroup> group_by_size(std::span<const Batches::Slot> tasks) {
  if (tasks.empty()) return {};
  const Cutter cutter(tasks);
  std::vector<Run> runs{cutter.with_best_cut({0, tasks.size()})};
  const SizeGroup whole = cutter.group(runs[0]);
  std::size_t rows = tasks.size() * (whole.support_rows + whole.query_rows);
  while (runs.size() < most_groups) {
    const auto best = std::ranges::max_element(runs, {}, &Run::saving);
    if (static_cast<double>(best->saving) <= least_saving * static_cast<double>(rows)) break;
    rows -= best->saving;
    const Run rest = cutter.with_best_cut({best->cut, best->end});
    *best = cutter.with_best_cut({best->begin, best->cut});
    runs.push_back(rest);
  }
  std::vector<SizeGroup> groups(runs.size());
  std::transform(runs.begin(), runs.end(), groups.begin(), [&](Run run) { return cutter.group(run); });
  return groups;
}

}  // namespace tanml::meta::detail
