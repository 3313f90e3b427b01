// What is new in the table that a model is updated with.
#pragma once

#include "models/tables/model_data.hpp"

namespace tanml::meta::detail {

struct LaterRows {
  /// For each task of the table, whether the model knows its name.
  std::vector<bool> known{};
  /// A sample of the known tasks that go on. The support is what the model has seen, and the query what
  /// follows.
  TaskData continued{};
  std::vector<Split> splits{};
  /// Of all known tasks. 0 if the model cannot tell which are later.
  std::size_t rows = 0;
};

/// Leaves out of `data` the rows that the model has seen, and says so. Where time counts from a task's start,
/// a known task keeps the start that it had.
LaterRows keep_later_rows(const Columns& columns, const TargetModel& learned, TaskData& data,
                          const NoteCallback& note);

}  // namespace tanml::meta::detail
