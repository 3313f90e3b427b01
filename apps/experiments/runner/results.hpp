#pragma once

#include <map>
#include <string>
#include <utility>

#include "experiments/runner/outcome.hpp"
#include "report/page.hpp"
#include "tanml/meta/cross_validation.hpp"

namespace tanml::apps::experiments {

using meta::Estimate;

/// The runs of one method in one setting, in order of seed.
struct Cell {
  std::vector<Outcome> runs;

  /// Of the runs that did not diverge.
  Estimate estimate() const;
  Estimate probe(std::size_t index) const;
  std::size_t diverged() const { return runs.size() - estimate().count; }
};

struct Results {
  Experiment experiment;
  Protocol protocol;
  std::uint64_t seed = 0;
  /// By the names of the setting and the method.
  std::map<std::pair<std::string, std::string>, Cell> cells{};

  const Cell& cell(const Setting& setting, const Row& row) const {
    return cells.at({setting.name, row.method.name});
  }

  std::string metric_name(const ResultTable& table) const;
  /// How the figures came about, and how that differs from the full protocol.
  std::string method() const;
  std::vector<TextRow> rows(const ResultTable& table) const;

  std::string text() const;
  std::string json() const;
  /// Each table with its plots.
  report::Page page() const;
};

}  // namespace tanml::apps::experiments
