// The flags that say which table to read, and how.
#pragma once

#include <string>
#include <vector>

#include "common/command.hpp"
#include "common/progress.hpp"
#include "tanml/meta/table.hpp"

namespace tanml::apps {

/// DATA, and what its cells may leave open.
struct DataFlags {
  std::string path;
  meta::ReadOptions options;

  void add_to(Command& command, const std::string& help);
  void add_wide_to(Command& command);
  /// All but DATA and --wide, for a command that names its tables in another way.
  void add_conventions_to(Command& command);
  bool has_conventions() const {
    return options.decimal_mark || options.date_order || options.missing || options.wide;
  }
  /// What to call the table.
  std::string source() const { return path == "-" ? "standard input" : path; }
  /// Whether it is neither standard input nor a pipe.
  bool is_plain_file() const;
  /// Says how the table was read.
  meta::Table read(const meta::Columns& columns, const meta::NoteCallback& notes = note) const;
};

/// The part that each column plays.
struct ColumnFlags {
  /// But for the order, the weight and the kinds.
  meta::Columns named;
  std::string order;
  std::string weight;
  std::vector<std::string> categorical;
  bool classify = false;

  void add_to(Command& command);
  /// Only those that a table without tasks or times has too, less --target.
  void add_features_to(Command& command);
  /// Whether any flag but --task and --target was given.
  bool has_features() const {
    return !named.features.empty() || !order.empty() || !weight.empty() || !categorical.empty() || classify;
  }
  /// Throws without --target, and without --task if that is needed.
  meta::Columns columns(bool needs_task = true) const;
};

}  // namespace tanml::apps
