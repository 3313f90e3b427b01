// A table, a few tasks at a time.
#pragma once

#include "table/pieces/surveyed_file.hpp"

namespace tanml::meta::detail {

/// A piece has the tasks that start in a stretch of `piece_rows`. So the pieces depend on the table alone,
/// and no bit of a result depends on where it lies or on the ranks. In each *round*, each rank takes the next
/// piece.
class Pieces {
 public:
  /// A stretch of `max_rows` makes the table one piece.
  explicit Pieces(const Table& table, std::size_t stretch = piece_rows);
  /// With the notes of Table::read. Several ranks need a plain file. With `reads_ahead`, a thread of its own
  /// reads each piece while the last is visited.
  Pieces(const std::filesystem::path& path, const Columns& columns, const ReadOptions& options, Peers peers,
         bool reads_ahead);

  const Peers& peers() const { return peers_; }
  /// For its columns and its categories.
  const TableData& outline() const { return file_ ? file_->outline() : *held(); }
  std::size_t row_count() const { return file_ ? file_->row_count() : held()->row_count(); }
  /// The tasks of all this rank's pieces, unless those come straight from the file.
  const TableData* held() const { return held_ ? &held_->data() : nullptr; }

  /// The callback is for reports from within the work. A piece may have no rows, and has its open rows' text
  /// only if nothing is held.
  using Visitor = std::function<void(const TableData& piece, const PhaseCallback& phase)>;
  /// One call for each round, as a phase of this name.
  void for_each(std::string_view name, const PhaseCallback& phase, const Visitor& visit) const;

 private:
  bool is_own(std::size_t start) const { return start / stretch_ % peers_.count() == peers_.rank(); }
  void hold_whole(const Table& table);

  std::size_t stretch_ = piece_rows;
  bool reads_ahead_ = false;
  Peers peers_;
  NoteCallback note_;
  std::unique_ptr<SurveyedFile> file_;
  std::optional<Table> held_;
  /// Of the tasks that are held.
  Rows starts_;
};

}  // namespace tanml::meta::detail
