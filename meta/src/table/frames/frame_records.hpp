#pragma once

#include <string>
#include <vector>

#include "table/reading/records.hpp"
#include "tanml/meta/frame.hpp"

namespace tanml::meta::detail {

/// A frame's rows as the records that a file would have. Spelling numbers and dates only to read them again
/// would be slow, so where their text could change nothing, a column is *direct*: its fields only say whether
/// it has a value.
class FrameRecords final : public RecordSource {
 public:
  /// Throws unless the columns agree with each other.
  explicit FrameRecords(const DataFrame& frame);

  Header read_header(const Columns& columns, const ReadOptions& options) override;
  bool next(const PhaseCallback& phase) override;
  Fields fields() const override { return fields_; }
  std::size_t line() const override { return row_; }
  void add_facts(ReadFacts& facts) const override { facts.of_frame = true; }

  bool is_direct(std::size_t column) const { return !cells_[column].spelt; }

 private:
  struct Cell {
    bool spelt = true;
    /// The latest number or date that was spelt.
    double value = missing;
    std::int32_t zone = 0;
    std::string text{};
    std::vector<std::string_view> trimmed_texts{};
  };

  std::string_view field(std::size_t column);

  const DataFrame& frame_;
  std::size_t rows_ = 0;
  std::size_t row_ = 0;
  std::vector<Cell> cells_;
  std::vector<std::string_view> fields_;
};

}  // namespace tanml::meta::detail
