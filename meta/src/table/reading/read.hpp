// From rows of text to a table.
#pragma once

#include <vector>

#include "io/memory.hpp"
#include "table/reading/column_reader.hpp"
#include "table/reading/rows.hpp"

namespace tanml::meta::detail {

/// Finds what the cells of all features and targets mean.
class CellReader {
 public:
  /// `columns` are those that were asked for. `keeps_values` is as for a ColumnReader.
  CellReader(const RowReader& rows, const Columns& columns, const ReadOptions& options, bool keeps_values);

  /// Among the features, and then the targets.
  ColumnReader& column(std::size_t index) { return readers_[index]; }
  void add(const TextRow& row);
  /// The table without its tasks and its text. Throws if it has no rows, unless that is allowed.
  TableData finish(ReadFacts& facts);
  /// Adds the values of a row to a copy of that.
  void add_again(const TextRow& row, TableData& table);

 private:
  template <class Enum>
  std::optional<Convention> settle_convention(ColumnKind kind, std::optional<Enum>& usual,
                                              ReadFacts& facts) const;
  void keep_spelling(ColumnReader& order, ReadFacts& facts);
  void drop_useless_features(ReadFacts& facts);

  TableData table_;
  bool picks_features_;
  bool allows_no_rows_;
  bool allows_pending_;
  std::vector<ColumnReader> readers_;
};

enum class KeptText { none, open_rows, all_rows };

/// Keeps all of some rows but their values: their tasks, their lines and their text.
class RowKeeper {
 public:
  /// `grouped` says that no task is to come back after another.
  RowKeeper(const RowReader& rows, KeptText kept_text, bool grouped)
      : rows_(rows), kept_text_(kept_text), grouped_(grouped) {}

  /// It takes whole runs of rows. Throws if the table grows too large for the memory.
  void add(const TextRow& row);
  std::size_t task_count() const { return tasks_.size(); }
  /// `cells` has the values of the same rows. The reader need not be there any more.
  TableData finish(TableData cells) &&;

 private:
  const RowReader& rows_;
  KeptText kept_text_;
  bool grouped_;
  TableData kept_;
  TaskGatherer tasks_;
  std::size_t text_bytes_ = 0;
  std::size_t memory_ = memory_limit();
};

/// Puts the two together, and tells how the table was read.
TableData finish_reading(const Header& header, CellReader& cells, RowKeeper keeper, ReadFacts& facts,
                         const NoteCallback& note);

}  // namespace tanml::meta::detail
