#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <string_view>

#include "experiments/runner/outcome.hpp"

namespace tanml::apps::experiments {

/// Outcomes by a key that names all that they depend on.
using Outcomes = std::map<std::string, Outcome>;

/// An outcome as a line of JSON.
std::string journal_line(const std::string& key, const Outcome& outcome);
/// Passes over a line that is not whole, as a killed process may leave one.
Outcomes parse_journal(std::string_view lines);

/// A file that gains a line for each finished run, so that an experiment can go on after an interruption.
class Journal {
 public:
  /// Creates the file if there is none. Throws if there is one that is not a journal.
  explicit Journal(std::filesystem::path path);

  /// What it held when it was opened.
  const std::string& earlier_lines() const { return earlier_lines_; }
  void append(std::string_view lines);

 private:
  std::filesystem::path path_;
  std::string earlier_lines_;
  std::ofstream file_;
};

}  // namespace tanml::apps::experiments
