#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "table/dictionary.hpp"
#include "table/reading/cell_kinds.hpp"
#include "table/table_data.hpp"

namespace tanml::meta::detail {

/// A column's kind is told from so many different texts, at most.
inline constexpr std::size_t voting_texts = 1000;
inline constexpr std::size_t max_classes = 1000;
inline constexpr std::size_t max_categories = 250'000;

/// Which of a cell's Readings holds: a DecimalMark among numbers, and a DateOrder among dates.
using Convention = std::size_t;

enum class Role { feature, order, target };

/// Turns a column's cells into values in one pass, though later cells decide what earlier ones mean. At first
/// it keeps each different text. When they are many, it settles on a kind, and keeps them only for
/// categories.
class ColumnReader {
 public:
  struct Setup {
    std::string source;
    std::string name;
    Role role;
    std::optional<ColumnKind> kind;
    std::optional<DecimalMark> decimal_mark;
    std::optional<DateOrder> date_order;
    bool comma_separated;
    MissingCells missing;
    /// Whether it may be left out if it turns out to be an identifier.
    bool optional;
    /// Without them its memory does not grow with the rows, and `add_again` gives them in a second pass.
    bool keeps_values;
  };

  explicit ColumnReader(Setup setup) : setup_(std::move(setup)) {}

  void add(std::string_view cell, std::size_t line);

  // These three are for a frame's numbers and dates. The first two come before any cell.
  void expect_decimal_points() { setup_.decimal_mark = DecimalMark::point; }
  /// The column is to be given whole, so `add` does nothing.
  void pass_over_cells() { settled_ = passes_over_ = true; }
  void take_whole(ColumnKind kind, Column column);

  /// Call this after the last cell, and before the rest.
  void settle_kind();
  const std::string& name() const { return setup_.name; }
  ColumnKind kind() const { return *setup_.kind; }
  /// The convention that some cell of the column needs.
  std::optional<Convention> convention() const { return convention_; }

  /// Whether only something outside the column can settle what one of its cells means.
  bool is_ambiguous() const { return ambiguous_cell_ && is_undecided(); }
  /// Whether it is optional, and has another text in nearly every row.
  bool is_identifier() const { return identifier_; }

  /// `fallback` is for a column whose own cells leave the convention open. Throws if that will not do.
  Column finish(std::optional<Convention> fallback);

  // The rest are for a column that is finished.

  /// The cells that are missing.
  std::size_t gaps() const { return gaps_; }
  /// The first different cells of an order column.
  const std::vector<std::string>& samples() const { return samples_; }
  /// What a cell means, now that all have been seen. For categories, the values must not have been kept.
  double value_of(std::string_view cell, std::size_t line);
  void add_again(std::string_view cell, std::size_t line, Column& column);

 private:
  struct Cell {
    std::string text;
    std::size_t line;
  };
  struct Tally {
    std::size_t first_line;
    std::size_t count = 0;
  };
  /// A cell's value under the convention, or both values while that is open.
  struct Value {
    double first;
    std::optional<double> second{};
  };

  bool is_undecided() const { return two_readings_ && !convention_; }
  /// Whether a cell that C would read as a number is that number.
  bool takes_plain_numbers() const {
    return kind() == ColumnKind::number && convention_ == static_cast<Convention>(DecimalMark::point) &&
           !setup_.missing.given();
  }
  void choose_kind();
  ColumnKind kind_of_order(const KindVote& vote) const;
  bool looks_like_identifier() const;
  void convert_to_values();
  void convert_to_categories();
  Value read(std::string_view cell, std::size_t line);
  void store(const Value& value, std::size_t row);
  void adopt(Convention convention);

  [[noreturn]] void refuse(std::string_view cell, std::size_t line, std::string_view cause) const;
  [[noreturn]] void refuse_unreadable(std::string_view cell, std::size_t line) const;

  Setup setup_;
  Column column_;  ///< Until the kind is settled, its values are the numbers of the texts.
  bool settled_ = false;
  bool passes_over_ = false;
  bool guessed_ = false;
  bool identifier_ = false;
  std::size_t gaps_ = 0;
  std::vector<std::string> samples_;
  Dictionary texts_;
  std::vector<Tally> tallies_;
  /// For each of the texts, if they are categories.
  std::vector<double> places_;

  std::optional<Convention> convention_;
  /// Whether any cell had a value under each.
  bool two_readings_ = false;
  std::optional<Cell> deciding_cell_;
  /// The first that only other cells can settle. Between commas, 1.234 is not one, but "1,234" is.
  std::optional<Cell> ambiguous_cell_;
  /// The rows whose value changes under the second convention, with that value.
  std::vector<std::pair<std::size_t, double>> alternatives_;
};

}  // namespace tanml::meta::detail
