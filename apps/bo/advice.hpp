// What `suggest` found, and the forms in which it says so.
#pragma once

#include <string>
#include <vector>

#include "report/page.hpp"
#include "runs.hpp"

namespace tanml::apps::bo {

struct Advice {
  Settings settings;
  std::string target;
  bool maximize = false;
  Experiment history;
  std::vector<Experiment> earlier;

  std::vector<kernels::Suggestion> batch{};
  kernels::Review review{};

  /// The settings' names, and then a row for each suggestion.
  std::vector<TextRow> next_runs() const;
  /// The places among `earlier` of those that were reviewed, the weightiest first.
  std::vector<std::size_t> by_weight() const;

  /// Sentences on what the user may not expect.
  std::vector<std::string> notes() const;
  /// `optimizer` has been told the history.
  report::Page page(const kernels::Optimizer& optimizer) const;
};

}  // namespace tanml::apps::bo
