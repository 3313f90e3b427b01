// Reading the runs of the present experiment and of earlier ones.
#pragma once

#include <string>
#include <vector>

#include "common/table_flags.hpp"
#include "settings.hpp"

namespace tanml::apps::bo {

struct Run {
  std::vector<double> point;
  /// NaN if the run failed.
  double value = 0;
  /// Such as "runs.csv:41".
  std::string place;

  bool is_within(const Settings& settings) const;
};

struct Experiment {
  std::string name;
  std::vector<Run> finished{};
  std::vector<Run> pending{};
  /// For each run that was left out since it has an unknown option, its place and what that is.
  std::vector<std::string> unknown_options{};
  /// Of an earlier experiment, whose failed runs are dropped.
  std::size_t failures = 0;
};

/// Reads tables that have a column for each setting and for the target.
struct RunReader {
  const Settings& settings;
  std::string target;
  DataFlags conventions;

  /// A file that is missing or empty has no runs yet.
  Experiment history(const std::string& path) const;
  /// One for each file, or for each of its tasks if `task` names a column. Only runs with a value are kept.
  std::vector<Experiment> earlier(const std::vector<std::string>& paths, const std::string& task) const;

 private:
  meta::Table read(const std::string& path, const std::string& task) const;
  Experiment experiment_of(const meta::Table& table, std::size_t task) const;
};

}  // namespace tanml::apps::bo
