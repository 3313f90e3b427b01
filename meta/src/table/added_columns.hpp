// The columns that predictions add to a table's rows.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "table/table_data.hpp"

namespace tanml::meta::detail {

/// It must not outlive what it was made from.
struct AddedColumn {
  std::string name;
  /// A number or, if there are classes, a place among those. NaN is an empty cell.
  std::function<double(std::size_t row)> value;
  std::vector<std::string> classes{};
};

/// For the open rows. These throw if the predictions do not fit the rows, or the table has a column of the
/// same name.
std::vector<AddedColumn> prediction_columns(const TableData& table,
                                            std::span<const TargetPrediction> predictions);
/// For the rows that have a target, with their residuals.
std::vector<AddedColumn> fitted_columns(const TableData& table, std::span<const TargetPrediction> fitted,
                                        const Rows& rows);

}  // namespace tanml::meta::detail
