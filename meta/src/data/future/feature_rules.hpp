#pragma once

#include <functional>
#include <string>
#include <vector>

#include "table/table_data.hpp"

namespace tanml::meta::detail {

/// The features whose later values follow from a task's known rows.
class FeatureRules {
 public:
  /// `tasks` has the rows that each may be worked out from, in time order.
  FeatureRules(const TableData& table, std::span<const Rows> tasks);

  /// Fills what it can of the blank features of some later rows of a task.
  void fill(const Rows& known, std::span<RowValues> later) const;

  /// Such as "is constant in each task", or empty if the feature follows no rule.
  const std::string& describe(std::size_t feature) const { return rules_[feature].description; }

 private:
  /// From a time to a value, or NaN.
  using Curve = std::function<double(double)>;
  struct Rule {
    std::string description{};
    std::function<Curve(const Rows&)> for_task{};
  };

  Rule find_rule(const std::string& name, std::span<const Rows> tasks) const;

  const TableData& table_;
  /// By each row's own clock.
  std::vector<double> times_;
  std::vector<Rule> rules_;
};

}  // namespace tanml::meta::detail
