#pragma once

#include "table/table_data.hpp"

namespace tanml::meta::detail {

/// Makes a table with the columns of another, a row at a time.
class TableBuilder {
 public:
  explicit TableBuilder(const TableData& like);

  /// A row of that table, with its text.
  void copy(std::string_view task, std::size_t row);
  /// A row to be predicted: any targets that it has are taken out. Its text is made from its values, unless
  /// an open row of that table gives it.
  void add_open(std::string_view task, RowValues row, std::optional<std::size_t> text_from = {});

  TableData finish() &&;

 private:
  std::uint32_t add(std::string_view task, const RowValues& row);

  const TableData& like_;
  TableData table_;
  TaskGatherer tasks_;
};

/// Leaves out the categories and classes that no row has, as reading these rows would.
void drop_unused_categories(TableData& table);

}  // namespace tanml::meta::detail
