#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/table_data.hpp"

namespace tanml::meta::detail {

/// A table as a learner sees it: nothing but numbers, and one target.
struct NumericTable {
  /// For messages.
  std::string source;
  std::string task_column;
  std::string target_column;

  std::vector<TaskRows> tasks;
  /// Column by column, with nothing missing.
  std::vector<std::vector<double>> inputs;
  /// NaN in an open row. A class is its number.
  std::vector<double> target;
  /// 0 unless the target has classes.
  std::size_t classes = 0;

  /// The order column as it was read, if there is one.
  std::vector<double> time{};
  /// The input that was made from it.
  std::optional<std::size_t> time_input{};
  /// Whether it is dates, and the inputs have the day of the week.
  bool weekly = false;

  std::size_t outputs() const { return classes == 0 ? 1 : classes; }
  bool is_open(std::size_t row) const;

  /// (rows, outputs): a class is a one-hot row.
  Tensor targets(std::span<const std::uint32_t> rows) const;
  Points points(std::span<const std::uint32_t> rows) const;
};

}  // namespace tanml::meta::detail
