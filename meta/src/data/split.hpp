// Which of a task's rows are adapted to, and which are predicted.
#pragma once

#include <vector>

#include "data/task_data.hpp"

namespace tanml::meta::detail {

/// How many tasks can be halved, and what is left out. Those of a table's parts add up.
struct HalvingCounts {
  std::size_t tasks = 0;
  std::size_t open_rows = 0;
  std::size_t short_tasks = 0;

  static auto fields(auto& self) { return std::tie(self.tasks, self.open_rows, self.short_tasks); }
  /// Says what is left out, and throws if that is everything.
  void tell(const std::string& source, const std::string& task_column, const std::string& target_column,
            const NoteCallback& note, bool uses_single_rows = false) const;
};

/// The tasks that can be halved, with all but their open rows as the support. Says what is left out, and
/// throws if that is everything. The caller may have a use of its own for tasks of one row.
std::vector<Split> tasks_to_halve(const TaskData& data, const NoteCallback& note,
                                  bool uses_single_rows = false);
/// The same without a word.
std::vector<Split> tasks_to_halve(const TaskData& data, HalvingCounts& counts, bool uses_single_rows = false);

/// Keeps ⌊n/2⌋ support rows, drawn at random, and makes the rest the query.
Split halve_at_random(const Split& whole, Random& random);

/// The same as a task would be met in use: in time order from the earliest, if there is an order column.
Split halve_as_in_use(const TaskData& data, const Split& whole, Random& random);

/// All of a split's support rows, unless they are more than a head takes. Then it is the latest if there is
/// an order column, and else a sample.
Rows support_within_limit(const TaskData& data, const Split& split, std::size_t most = most_head_rows);

/// Rows in time order if there is an order column, and else at random.
Rows as_met(const TaskData& data, Rows rows, Random& random);

}  // namespace tanml::meta::detail
