// Telling what a column holds from its cells.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tanml/meta/table.hpp"

namespace tanml::meta::detail {

/// The cells that mean missing, in any letter case. Unless they are given, "NA" does in any column, and "-"
/// and "None" do among numbers and dates, but can be categories.
class MissingCells {
 public:
  explicit MissingCells(const std::optional<std::vector<std::string>>& given = {});

  bool contains(std::string_view cell, ColumnKind kind) const;
  /// Only then may one look like a number or a date.
  bool given() const { return texts_.has_value(); }

 private:
  std::optional<std::set<std::string>> texts_;
  std::set<double> numbers_;
};

/// The form in which categories are compared: composed, and with "1.0" as "1", since pandas writes whole
/// numbers so in a column that has gaps.
std::string category_key(std::string_view text);

/// Whether it is how a spreadsheet labels the sum of its rows or columns.
bool is_total_label(std::string_view text);

/// Whether the different texts of an order column are periods, such as "2015Q1" or "201501".
bool are_periods(std::span<const std::string_view> texts);
/// Whether texts such as "Jan-15" look more like days without a year than like months.
bool lack_a_year(std::span<const std::string_view> texts);

class KindVote {
 public:
  /// Counts a text that is not missing, and stands in `count` cells.
  void add(std::string_view cell, std::size_t count);

  /// Numbers or dates need only half of the votes, so that stray text among them is an error.
  ColumnKind winner() const;
  /// The same where categories are out of the question.
  ColumnKind number_or_date() const { return dates_ > numbers_ ? ColumnKind::date : ColumnKind::number; }

 private:
  std::size_t all_ = 0;
  std::size_t numbers_ = 0;
  std::size_t dates_ = 0;
  std::map<std::string, std::size_t> by_unit_;
};

}  // namespace tanml::meta::detail
