#pragma once

#include <vector>

#include "history/regression.hpp"
#include "tanml/meta/model.hpp"

namespace tanml::meta::detail {

/// Gathers what was predicted of one target for some of a table's rows.
class Tracer {
 public:
  Tracer(const TableData& table, std::size_t target);

  /// `place` is the row's in the prediction.
  void add(std::size_t row, const Prediction& prediction, std::size_t place);
  /// Says that a forecast begins at the row.
  void mark_start(std::size_t row) { starts_[row] = true; }

  Trace trace(std::size_t task) const;

 private:
  const TableData& table_;
  const Column& target_;
  /// For each row: the mean, and the bounds.
  std::vector<std::array<double, 3>> predicted_;
  std::vector<bool> starts_;
};

}  // namespace tanml::meta::detail
