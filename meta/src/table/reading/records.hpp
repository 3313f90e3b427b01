#pragma once

#include "table/reading/header.hpp"
#include "table/reading/read_notes.hpp"

namespace tanml::meta::detail {

/// Where a table's records come from: a file, or a frame.
class RecordSource {
 public:
  virtual ~RecordSource() = default;

  /// It is called first, and once.
  virtual Header read_header(const Columns& columns, const ReadOptions& options) = 0;
  /// Moves to the next record, and reports now and then. Returns false at the end.
  virtual bool next(const PhaseCallback& phase) = 0;
  /// Valid until it moves on.
  virtual Fields fields() const = 0;
  /// Counted from 1.
  virtual std::size_t line() const = 0;
  /// How the text was stored.
  virtual void add_facts(ReadFacts& facts) const = 0;
};

}  // namespace tanml::meta::detail
