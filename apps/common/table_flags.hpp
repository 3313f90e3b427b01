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
  std::string decimal;
  std::string date_order;
  bool allow_no_rows = false;

  void add_to(Command& command, const std::string& help);
  /// All but DATA, for a command that names its tables in another way.
  void add_conventions_to(Command& command);
  bool has_conventions() const { return !decimal.empty() || !date_order.empty(); }
  /// Says how the table was read.
  meta::Table read(const meta::Columns& columns, const meta::NoteCallback& notes = note) const;
};

/// The part that each column plays.
struct ColumnFlags {
  std::string task;
  std::vector<std::string> targets;
  std::vector<std::string> features;
  std::string order;
  std::string time_origin;
  std::vector<std::string> categorical;
  bool classify = false;
  /// Whether the command has --task and --target, which `columns` then requires.
  bool has_tasks = false;

  void add_to(Command& command);
  /// Only those that a table without tasks or times has too, less --target.
  void add_features_to(Command& command);
  /// Whether any flag but --task and --target was given.
  bool has_features() const {
    return !features.empty() || !order.empty() || !categorical.empty() || classify;
  }
  meta::Columns columns() const;
};

}  // namespace tanml::apps
