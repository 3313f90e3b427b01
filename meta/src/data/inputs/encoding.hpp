// From a table's columns to a predictor's inputs. docs/model-format.md lists them in order.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/inputs/cycles.hpp"
#include "data/inputs/repairs.hpp"
#include "data/task_data.hpp"

namespace tanml::meta::detail {

/// The plain one takes every value as it stands.
enum class EncodingKind { plain, guarded };

/// What a table has that training did not. Those of its parts add up to those of the whole.
struct Novelties {
  std::vector<RowNotes> repairs{};
  /// For each feature, whether any row lacks it, and whether any to come does: 0 if not.
  std::vector<std::size_t> blank{};
  std::vector<std::size_t> blank_ahead{};

  static auto fields(auto& self) { return std::tie(self.repairs, self.blank, self.blank_ahead); }
};

/// What a model keeps of its training table, so as to turn any other into the same inputs.
struct Encoding {
  Columns columns;
  /// The sorted texts of each feature and target whose kind is `category`.
  std::map<std::string, std::vector<std::string>> categories{};
  /// The features that had missing values. Each has one more input, which says whether it is missing.
  std::vector<std::string> incomplete{};
  Harmonics harmonics{};
  /// The mean of each input, which stands in for a value that is missing or a category that is new.
  std::vector<double> fills{};

  // Only the default recipe has the rest.

  /// With one, values are repaired, and cycles follow each row's own clock.
  std::optional<TableProfile> profile{};
  /// Each has an input that says whether a row falls on it.
  std::vector<int> month_days{};
  /// For each feature with too many categories for an input each: (targets, categories).
  std::map<std::string, Tensor> effects{};

  /// Throws for a feature with no values or too many categories, or a target with one class.
  static Encoding fit(const TableData& table, const NoteCallback& note,
                      EncodingKind kind = EncodingKind::plain, const PhaseCallback& phase = {});

  /// Throws unless the fields agree with each other.
  void check() const;

  /// Those of the inputs that come from features, such as "dose", "ward=A" and "dose missing". Cycles follow
  /// them.
  std::vector<std::string> input_names() const;

  /// Empty if the target is a number.
  std::vector<std::string> classes(std::size_t target) const;

  /// The input that is made from the order column.
  std::optional<std::size_t> time_input() const;

  /// Throws if the table has other columns, or a class that is new.
  TaskData apply(const TableData& table, std::size_t target, const PhaseCallback& phase = {}) const;
  /// The same for the table that it was fitted to, in which no input may give away a row's own target.
  TaskData apply_to_training(const TableData& table, std::size_t target,
                             const PhaseCallback& phase = {}) const;
  /// Tells of the values that `apply` replaces because training had none like them.
  void note_novelties(const TableData& table, const NoteCallback& note) const;
  /// The same in two steps, for a table in parts. `outline` is for its categories.
  Novelties novelties(const TableData& part) const;
  void note_novelties(const Novelties& found, const TableData& outline, const NoteCallback& note) const;
  /// Throws unless the table has the same.
  void check_columns(const TableData& table) const;
};

}  // namespace tanml::meta::detail
