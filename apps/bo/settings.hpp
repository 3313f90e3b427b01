// The settings of an experiment, as the flags name them and as cells spell them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tanml/kernels/optimizer.hpp"

namespace tanml::apps::bo {

struct Setting {
  std::string name;
  kernels::SettingKind kind = kernels::SettingKind::continuous;
  kernels::Bound bound{};
  /// Of a categorical one. Its value is a place among them.
  std::vector<std::string> options{};

  /// From NAME=LO:HI, NAME=int:LO:HI or NAME=log:LO:HI. Like the next, it throws if the text will not do.
  static Setting from_bound(std::string_view text);
  /// From NAME=A,B,...
  static Setting from_choice(std::string_view text);

  bool is_categorical() const { return kind == kernels::SettingKind::categorical; }
  /// The option that a cell names, though a spreadsheet may have changed its letter case or its zeros.
  std::optional<double> option_in(const std::string& cell) const;
  /// A value within the bounds, to about a millionth of their range, since people copy it by hand.
  std::string text_of(double value) const;
};

using Settings = std::vector<Setting>;

/// Throws a UsageError if there are none or too many, or if two have one name or the target's.
void check_settings(const Settings& settings, const std::string& target);

}  // namespace tanml::apps::bo
