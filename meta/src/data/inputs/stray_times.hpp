// Telling a mistyped time from the others of its task.
#pragma once

#include <span>

#include "table/table_data.hpp"

namespace tanml::meta::detail {

/// From a task's first row to its last. The rows are in time order.
double median_span(std::span<const double> time, std::span<const Rows> tasks, const Peers& peers);

class PlausibleTimes {
 public:
  /// From the sorted times of a task's known rows.
  PlausibleTimes(const std::vector<double>& known, double usual_span);

  bool contains(double time) const;

 private:
  double longest_gap_ = 0;
  std::vector<double> kept_;
};

/// Each task's known rows, in time order, but for the mistyped.
std::vector<Rows> plausible_rows(const TableData& table);

}  // namespace tanml::meta::detail
