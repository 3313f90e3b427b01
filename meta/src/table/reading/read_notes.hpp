// Telling the user how a table was read.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "table/reading/column_reader.hpp"
#include "table/reading/header.hpp"
#include "table/row_notes.hpp"

namespace tanml::meta::detail {

/// What reading found out, and the table does not keep.
struct ReadFacts {
  std::size_t rows = 0;
  std::size_t tasks = 0;
  /// The missing cells of each column.
  std::map<std::string, std::size_t> gaps{};
  bool of_frame = false;
  bool gzip = false;
  std::string_view encoding{};
  std::set<std::pair<ColumnKind, Convention>> conventions{};
  /// Those of them that the file left open.
  std::set<std::pair<ColumnKind, Convention>> as_usual{};
  /// The order column's first cell and its start, if it is a period.
  std::optional<std::pair<std::string, double>> period{};
  bool row_numbers = false;
  std::optional<std::size_t> total_line{};
  std::vector<std::string> empty_columns{};
  std::vector<std::string> identifiers{};
};

/// The table need not have its rows.
std::vector<std::string> read_notes(const TableData& table, const Header& header, const ReadFacts& facts);

/// The rows that have the task and the time of another, which often shows that a column of the key was
/// forgotten.
RowNotes find_repeats(const TableData& table);
void note_repeats(const RowNotes& repeats, const NoteCallback& note);

}  // namespace tanml::meta::detail
