// What becomes of features that are blank, mistyped, or far outside those of training.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "data/outliers.hpp"

namespace tanml::meta::detail {

/// What stands in for a blank.
enum class Fill : std::uint8_t { training_mean, own_mean, last_value };

constexpr auto names_of(Fill /*type*/) { return std::array{"training-mean", "own-mean", "last-value"}; }

/// What training saw of a feature that holds numbers or dates.
struct FeatureProfile {
  Range range{};
  double mean = 0;
  double deviation = 0;
  /// The one that came closest to the values that were there.
  Fill fill = Fill::training_mean;
  /// Its root mean square error. It is 0 if blanks were common, since the model then allows for them.
  double fill_error = 0;
};

struct Repair {
  std::uint32_t row = 0;
  double value = 0;
  /// How far from it the true value may be, as a standard deviation.
  double doubt = 0;
};

struct Repairs {
  /// For each row, whether it has a target but cannot be learned from. Empty without a profile.
  std::vector<bool> left_out{};
  /// By the feature's name.
  std::map<std::string, std::vector<Repair>> cells{};
  /// Where each value is that is not taken as it stands, but for blanks. The columns decide their number.
  std::vector<RowNotes> notes{};
};

/// Whether a feature holds numbers or dates, and is neither the order nor the weight.
bool has_profile(const Columns& columns, const std::string& feature);

/// What training saw of a table's features.
struct TableProfile {
  std::map<std::string, FeatureProfile> features{};
  /// Of the median task, in the order column.
  double span = 0;

  static TableProfile fit(const TableData& table, const PhaseCallback& phase);

  /// Widens the ranges to those of more tasks.
  void include(const TableData& table);
  Repairs repair(const TableData& table) const;
};

}  // namespace tanml::meta::detail
