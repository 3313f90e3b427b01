// Where a back-test cuts each task.
#pragma once

#include <vector>

#include "table/table_data.hpp"

namespace tanml::meta::detail {

/// One task at one origin.
struct TaskAtOrigin {
  std::size_t task = 0;
  /// The time of the last row that is known.
  double last_known = 0;
  /// The rows to predict, in time order.
  Rows hidden{};
};

/// Whether the tasks run side by side on one calendar, so that one task's later rows would tell of another's.
bool share_origins(const TableData& table);

/// The tasks that have a known row before the origin that lies `back` times before their end, each with its
/// next `horizon` times hidden. Tasks that share origins are all cut at the median task's.
std::vector<TaskAtOrigin> cut_tasks(const TableData& table, std::size_t back, std::size_t horizon);

/// Whether a model could be trained on them, and has a row to predict.
bool can_be_tested(const TableData& table, std::span<const TaskAtOrigin> tasks);

/// The tables of one origin. The last two have the same tasks and rows.
struct OriginTables {
  /// What was known then.
  TableData training;
  /// The known rows of the tasks that have hidden ones, and then those, without their targets.
  TableData asked;
  /// The same with them.
  TableData answers;
  /// The hidden rows that have no answer, since their class is not in `training`.
  std::size_t of_new_classes = 0;
};

/// `unknown` lists the places of the features that are hidden too.
OriginTables tables_at(const TableData& table, std::span<const TaskAtOrigin> tasks,
                       std::span<const std::size_t> unknown);

}  // namespace tanml::meta::detail
