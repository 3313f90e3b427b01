// Telling mistyped numbers from a long tail.
#pragma once

#include <span>

#include "data/statistics.hpp"
#include "data/task_data.hpp"
#include "table/phase.hpp"
#include "table/row_notes.hpp"

namespace tanml::meta::detail {

/// From the least to the greatest of some numbers, but for any that are out of all proportion to the rest.
struct Range {
  double low = 0;
  double high = 0;

  /// A number that is kept may be `slack` times as far from the median as nine in ten are, or more if it has
  /// company.
  static Range fit(std::span<const double> values, double slack, const Peers& peers);

  /// How far outside the range a value lies, in lengths of the range. It is infinite if that has no length.
  double excess(double value) const;
  void include(const Range& other);
};

struct ScreenNotes {
  RowNotes outliers{};
  /// Tasks whose values are unlike those of training.
  RowNotes strangers{};

  static auto fields(auto& self) { return std::tie(self.outliers, self.strangers); }
  void send(const std::string& source, const NoteCallback& note) const {
    outliers.send(source, note);
    strangers.send(source, note);
  }
};

/// Finds the known targets that are out of all proportion to the rest of their task.
struct TargetScreen {
  Range range{};
  /// The usual distance from a task's median, as it is and as a share of that median.
  double distance = 0;
  double relative_distance = 0;
  /// Of a row's distance over its task's usual one.
  double limit = 0;

  /// Leaves the outliers out of the training table too, and says where they are.
  static TargetScreen fit(TaskData& data, const TableData& table, const NoteCallback& note,
                          const PhaseCallback& phase);

  /// From now on it passes what either would have.
  void include(const TargetScreen& other);

  /// Takes them out of the support rows, and says where they are. `data` was made from `table`.
  ScreenNotes apply(const TaskData& data, const TableData& table, std::span<Split> splits) const;
};

}  // namespace tanml::meta::detail
