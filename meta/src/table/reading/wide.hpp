// Tables with a row for each task and a column for each period.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "io/csv/csv.hpp"
#include "table/reading/cell_kinds.hpp"

namespace tanml::meta::detail {

/// Whether a header is a date or a number.
bool is_period_name(std::string_view name);

/// Turns a wide file's records into the rows of a long table.
class WideLayout {
 public:
  /// Throws unless there are periods, and the columns name an order and one target.
  WideLayout(Fields header, const Columns& columns);

  /// The columns that are no periods, then the order, and then the target.
  const std::vector<std::string>& long_names() const { return long_names_; }
  std::size_t width() const { return width_; }
  std::size_t period_count() const { return periods_.size(); }
  /// Whether a column of totals is left out, which as a feature would give the targets away.
  bool has_total() const { return kept_.size() + periods_.size() < width_; }

  /// From the record's first value on: a task that began late has no rows before that.
  void for_each_row(Fields record, const MissingCells& blanks, const std::function<void(Fields)>& add) const;

 private:
  struct Period {
    std::size_t place;
    std::string name;
  };

  std::size_t width_;
  std::vector<std::size_t> kept_;
  std::vector<Period> periods_;
  std::vector<std::string> long_names_;
};

}  // namespace tanml::meta::detail
